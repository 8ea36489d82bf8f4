/* object.c: copies an object's code and constants into one mapping, and applies its relocations.
 * A kernel has no writable data, and calls only a few functions of the C library, through stubs. */
#include "cpu/object.h"

#include <math.h>
#include <string.h>

#include "base/report.h"
#include "cpu/abi.h"
#include "cpu/elf.h"

enum { MAX_SECTIONS = 64, STUB_BYTES = 16, STUB_ADDRESS = 8 };

/* SSE2 has no instruction for the rounding functions or a fused multiply-add. */
/* clang-format off */
#define ROUNDING(X, name) X(float, name##f, (float x), (x)) X(double, name, (double x), (x))
#define IMPORTS(X) \
    X(void *, memset, (void *to, int byte, size_t count), (to, byte, count)) \
    X(void *, memcpy, (void *to, const void *from, size_t count), (to, from, count)) \
    X(float, fmaf, (float a, float b, float c), (a, b, c)) \
    X(double, fma, (double a, double b, double c), (a, b, c)) \
    ROUNDING(X, floor) ROUNDING(X, ceil) ROUNDING(X, trunc) ROUNDING(X, nearbyint)

#define X(result, name, parameters, arguments) \
    static CPU_CONVENTION result import_##name parameters { return name arguments; }
IMPORTS(X)
#undef X

static const struct {
    const char *name;
    os_function function;
} imports[] = {
#define X(result, name, parameters, arguments) {#name, (os_function)import_##name},
    IMPORTS(X)
#undef X
};
/* clang-format on */

typedef struct loader {
    const char *file;
    const elf_header *header;
    const elf_section *sections;
    const elf_symbol *symbols;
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
        memcpy(l->pages + i * STUB_BYTES, l->header->machine == EM_X86_64 ? (const void *)x86_jump : arm_jump,
               STUB_ADDRESS);
        memcpy(l->pages + i * STUB_BYTES + STUB_ADDRESS, &imports[i].function, sizeof(os_function));
    }
}

static char *symbol_address(const loader *l, const elf_symbol *symbol)
{
    if (symbol->section != SHN_UNDEF)
        return symbol->section < l->header->section_count ? l->pages + l->offsets[symbol->section] + symbol->value
                                                          : NULL;
    for (size_t i = 0; i < COUNT_OF(imports); i++) {
        if (strcmp(imports[i].name, l->names + symbol->name) == 0)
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

static bool relocate_section(const loader *l, const elf_section *section, treadle_error *error)
{
    const elf_relocation *entries = (const void *)(l->file + section->offset);
    for (const elf_relocation *entry = entries; entry < entries + section->size_bytes / sizeof *entries; entry++) {
        const elf_symbol *symbol = &l->symbols[entry->symbol];
        uint32_t type = entry->type;
        char *target = symbol_address(l, symbol), *place = l->pages + l->offsets[section->info] + entry->offset;
        if (!target ||
            !relocate(type, place, (uintptr_t)target + (uint64_t)entry->addend, symbol->section == SHN_UNDEF)) {
            report_error(error, KIND_DEVICE, NULL,
                         "the compiled kernel has a relocation of type %u to '%s', which cannot be loaded", type,
                         l->names + symbol->name);
            return false;
        }
    }
    return true;
}

static size_t lay_out_sections(loader *l)
{
    size_t size_bytes = COUNT_OF(imports) * STUB_BYTES;
    for (size_t i = 0; i < l->header->section_count; i++) {
        const elf_section *section = &l->sections[i];
        if (section->type == SHT_SYMTAB) {
            l->symbols = (const void *)(l->file + section->offset);
            l->symbol_count = section->size_bytes / sizeof(elf_symbol);
            l->names = l->file + l->sections[section->link].offset;
        }
        if (section->flags & SHF_ALLOC) {
            l->offsets[i] = ROUND_UP(size_bytes, MAX(section->alignment, 64));
            size_bytes = l->offsets[i] + section->size_bytes;
        }
    }
    return size_bytes;
}

bool object_load(const void *object, const char *entry_name, loaded_object *loaded, treadle_error *error)
{
    loader l = {.file = object, .header = object};
    l.sections = (const void *)(l.file + l.header->sections_offset);
    if (l.header->section_count > MAX_SECTIONS) {
        report_error(error, KIND_DEVICE, NULL, "the compiled kernel has too many sections");
        return false;
    }
    loaded->size_bytes = lay_out_sections(&l);
    loaded->pages = l.pages = os_code_allocate(loaded->size_bytes);
    if (!l.pages) {
        report_out_of_memory(error);
        return false;
    }
    write_stubs(&l);
    for (size_t i = 0; i < l.header->section_count; i++) {
        if (l.offsets[i] && l.sections[i].type != SHT_NOBITS)
            memcpy(l.pages + l.offsets[i], l.file + l.sections[i].offset, l.sections[i].size_bytes);
    }
    bool is_whole = true;
    for (const elf_section *section = l.sections; is_whole && section < l.sections + l.header->section_count;
         section++) {
        if (section->type == SHT_RELA && l.offsets[section->info] && l.symbols)
            is_whole = relocate_section(&l, section, error);
    }
    for (size_t i = 0; i < l.symbol_count; i++) {
        if (strcmp(l.names + l.symbols[i].name, entry_name) == 0)
            memcpy(&loaded->entry, &(char *){symbol_address(&l, &l.symbols[i])}, sizeof loaded->entry);
    }
    if (!os_code_finish(l.pages, loaded->size_bytes) || !loaded->entry)
        report_error(error, KIND_DEVICE, NULL, "the system does not let the compiled kernel run");
    return !failed(error);
}

void object_unload(loaded_object *loaded)
{
    os_code_release(loaded->pages, loaded->size_bytes);
    *loaded = (loaded_object){0};
}
