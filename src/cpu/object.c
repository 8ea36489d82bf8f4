/* object.c: copies an object's code and constants into one mapping, and applies its relocations.
 * A kernel has no writable data, and calls only a few functions of the C library, through stubs. */
#include "cpu/object.h"

#include <elf.h>
#include <math.h>
#include <string.h>

#include "base/report.h"

enum { MAX_SECTIONS = 64, STUB_BYTES = 16, STUB_ADDRESS = 8 };

#define IMPORT(name)                                                                                                   \
    {                                                                                                                  \
#name, (os_function)(name)                                                                                     \
    }
/* SSE2 has no instruction for the rounding functions or a fused multiply-add. */
static const struct {
    const char *name;
    os_function function;
} imports[] = {
    IMPORT(memset), IMPORT(memcpy), IMPORT(fmaf),   IMPORT(fma),   IMPORT(floorf),     IMPORT(floor),
    IMPORT(ceilf),  IMPORT(ceil),   IMPORT(truncf), IMPORT(trunc), IMPORT(nearbyintf), IMPORT(nearbyint),
};

typedef struct loader {
    const char *file;
    const Elf64_Ehdr *header;
    const Elf64_Shdr *sections;
    const Elf64_Sym *symbols;
    size_t symbol_count;
    const char *names;
    size_t offsets[MAX_SECTIONS];
    char *pages;
} loader;

static void write_stubs(const loader *l)
{
    static const unsigned char x86_jump[STUB_ADDRESS] = {0xff, 0x25, 2}; /* jmp *2(%rip) */
    static const uint32_t arm_jump[] = {0x58000050, 0xd61f0200};         /* ldr x16, .+8; br x16 */
    for (size_t i = 0; i < COUNT_OF(imports); i++) {
        memcpy(l->pages + i * STUB_BYTES, l->header->e_machine == EM_X86_64 ? (const void *)x86_jump : arm_jump,
               STUB_ADDRESS);
        memcpy(l->pages + i * STUB_BYTES + STUB_ADDRESS, &imports[i].function, sizeof(os_function));
    }
}

static char *symbol_address(const loader *l, const Elf64_Sym *symbol)
{
    if (symbol->st_shndx != SHN_UNDEF)
        return symbol->st_shndx < l->header->e_shnum ? l->pages + l->offsets[symbol->st_shndx] + symbol->st_value
                                                     : NULL;
    for (size_t i = 0; i < COUNT_OF(imports); i++) {
        if (strcmp(imports[i].name, l->names + symbol->st_name) == 0)
            return l->pages + i * STUB_BYTES;
    }
    return NULL;
}

static bool patch(char *place, uint64_t bits, uint32_t first_bit, uint32_t bit_count)
{
    uint32_t word, mask = (uint32_t)(((1ULL << bit_count) - 1) << first_bit);
    memcpy(&word, place, sizeof word);
    word = (word & ~mask) | ((uint32_t)(bits << first_bit) & mask);
    memcpy(place, &word, sizeof word);
    return true;
}

static bool relocate(uint32_t type, char *place, uint64_t target, bool is_import)
{
    uint64_t distance = target - (uintptr_t)place, pages = (target >> 12) - ((uintptr_t)place >> 12),
             low = target & 0xfff;
    switch (type) {
    case R_X86_64_PC32:
    case R_X86_64_PLT32:
    case R_AARCH64_PREL32: return patch(place, distance, 0, 32);
    case R_X86_64_GOTPCREL:
    case R_X86_64_GOTPCRELX:
    case R_X86_64_REX_GOTPCRELX: return is_import && patch(place, distance + STUB_ADDRESS, 0, 32);
    case R_AARCH64_CALL26:
    case R_AARCH64_JUMP26: return patch(place, distance >> 2, 0, 26);
    case R_AARCH64_ADR_PREL_PG_HI21: return patch(place, pages, 29, 2) && patch(place, pages >> 2, 5, 19);
    case R_AARCH64_ADD_ABS_LO12_NC:
    case R_AARCH64_LDST8_ABS_LO12_NC: return patch(place, low, 10, 12);
    case R_AARCH64_LDST16_ABS_LO12_NC: return patch(place, low >> 1, 10, 12);
    case R_AARCH64_LDST32_ABS_LO12_NC: return patch(place, low >> 2, 10, 12);
    case R_AARCH64_LDST64_ABS_LO12_NC: return patch(place, low >> 3, 10, 12);
    case R_AARCH64_LDST128_ABS_LO12_NC: return patch(place, low >> 4, 10, 12);
    default: return false;
    }
}

static bool relocate_section(const loader *l, const Elf64_Shdr *section, treadle_error *error)
{
    const Elf64_Rela *entries = (const void *)(l->file + section->sh_offset);
    for (const Elf64_Rela *entry = entries; entry < entries + section->sh_size / sizeof *entries; entry++) {
        const Elf64_Sym *symbol = &l->symbols[ELF64_R_SYM(entry->r_info)];
        uint32_t type = (uint32_t)ELF64_R_TYPE(entry->r_info);
        char *target = symbol_address(l, symbol), *place = l->pages + l->offsets[section->sh_info] + entry->r_offset;
        if (!target ||
            !relocate(type, place, (uintptr_t)target + (uint64_t)entry->r_addend, symbol->st_shndx == SHN_UNDEF)) {
            report_error(error, KIND_DEVICE, NULL,
                         "the compiled kernel has a relocation of type %u to '%s', which cannot be loaded", type,
                         l->names + symbol->st_name);
            return false;
        }
    }
    return true;
}

static size_t lay_out_sections(loader *l)
{
    size_t size_bytes = COUNT_OF(imports) * STUB_BYTES;
    for (size_t i = 0; i < l->header->e_shnum; i++) {
        const Elf64_Shdr *section = &l->sections[i];
        if (section->sh_type == SHT_SYMTAB) {
            l->symbols = (const void *)(l->file + section->sh_offset);
            l->symbol_count = section->sh_size / sizeof(Elf64_Sym);
            l->names = l->file + l->sections[section->sh_link].sh_offset;
        }
        if (section->sh_flags & SHF_ALLOC) {
            l->offsets[i] = ROUND_UP(size_bytes, MAX(section->sh_addralign, 64));
            size_bytes = l->offsets[i] + section->sh_size;
        }
    }
    return size_bytes;
}

bool object_load(const void *object, const char *entry_name, loaded_object *loaded, treadle_error *error)
{
    loader l = {.file = object, .header = object};
    l.sections = (const void *)(l.file + l.header->e_shoff);
    if (l.header->e_shnum > MAX_SECTIONS) {
        report_error(error, KIND_DEVICE, NULL, "the compiled kernel has too many sections");
        return false;
    }
    loaded->size_bytes = lay_out_sections(&l);
    loaded->pages = l.pages = os_pages_allocate(loaded->size_bytes);
    if (!l.pages) {
        report_out_of_memory(error);
        return false;
    }
    write_stubs(&l);
    for (size_t i = 0; i < l.header->e_shnum; i++) {
        if (l.offsets[i] && l.sections[i].sh_type != SHT_NOBITS)
            memcpy(l.pages + l.offsets[i], l.file + l.sections[i].sh_offset, l.sections[i].sh_size);
    }
    for (const Elf64_Shdr *section = l.sections; section < l.sections + l.header->e_shnum; section++) {
        if (section->sh_type == SHT_RELA && l.offsets[section->sh_info] && l.symbols &&
            !relocate_section(&l, section, error))
            return false;
    }
    for (size_t i = 0; i < l.symbol_count; i++) {
        if (strcmp(l.names + l.symbols[i].st_name, entry_name) == 0)
            memcpy(&loaded->entry, &(char *){symbol_address(&l, &l.symbols[i])}, sizeof loaded->entry);
    }
    if (!loaded->entry || !os_pages_make_executable(l.pages, loaded->size_bytes))
        report_error(error, KIND_DEVICE, NULL, "the system does not let the compiled kernel run");
    return !failed(error);
}

void object_unload(loaded_object *loaded)
{
    os_pages_release(loaded->pages, loaded->size_bytes);
    *loaded = (loaded_object){0};
}
