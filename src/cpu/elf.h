/* elf.h: the part of the ELF-64 format that a kernel's object file uses. Only Linux has a header for it. */
#ifndef TREADLE_CPU_ELF_H
#define TREADLE_CPU_ELF_H

#include <stdint.h>

typedef struct elf_header {
    uint8_t identity[16];
    uint16_t type, machine;
    uint32_t version;
    uint64_t entry, segments_offset, sections_offset;
    uint32_t flags;
    uint16_t header_bytes, segment_bytes, segment_count, section_bytes, section_count, names_section;
} elf_header;

typedef struct elf_section {
    uint32_t name, type;
    uint64_t flags, address, offset, size_bytes;
    uint32_t link, info;
    uint64_t alignment, entry_bytes;
} elf_section;

typedef struct elf_symbol {
    uint32_t name;
    uint8_t info, other;
    uint16_t section;
    uint64_t value, size_bytes;
} elf_symbol;

typedef struct elf_relocation {
    uint64_t offset;
    uint32_t type, symbol;
    int64_t addend;
} elf_relocation;

/* clang-format off */
enum { EM_X86_64 = 62, SHN_UNDEF = 0, SHT_SYMTAB = 2, SHT_RELA = 4, SHT_NOBITS = 8, SHF_ALLOC = 2 };
enum {
    R_X86_64_PC32 = 2, R_X86_64_PLT32 = 4, R_X86_64_GOTPCREL = 9, R_X86_64_GOTPCRELX = 41, R_X86_64_REX_GOTPCRELX = 42,
    R_AARCH64_PREL32 = 261, R_AARCH64_ADR_PREL_PG_HI21 = 275, R_AARCH64_ADD_ABS_LO12_NC = 277,
    R_AARCH64_LDST8_ABS_LO12_NC = 278, R_AARCH64_JUMP26 = 282, R_AARCH64_CALL26 = 283,
    R_AARCH64_LDST16_ABS_LO12_NC = 284, R_AARCH64_LDST32_ABS_LO12_NC = 285, R_AARCH64_LDST64_ABS_LO12_NC = 286,
    R_AARCH64_LDST128_ABS_LO12_NC = 299,
};
/* clang-format on */

#endif
