/* compressed.h: Direct3D's block compression. Each function turns one block into 4x4 texels, row by row. */
#ifndef TREADLE_DATA_COMPRESSED_H
#define TREADLE_DATA_COMPRESSED_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* `number` is the n of BCn. BC1 to BC3 and BC7 give rgba8, BC4 r8, BC5 rg8 and BC6H rgba16f. */
void decompress_block(uint32_t number, bool is_signed, const uint8_t *block, uint8_t *texels);
void squish_decompress_block(uint32_t number, const uint8_t *block, uint8_t *texels);

#ifdef __cplusplus
}
#endif

#endif
