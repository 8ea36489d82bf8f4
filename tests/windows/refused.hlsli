// Only DXC has select.
uint Choose(uint id)
{
    return select(id, 1, 2);
}
