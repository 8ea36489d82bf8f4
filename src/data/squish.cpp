/* squish.cpp: BC1 to BC3, through libsquish, which has only a C++ interface. */
#include <squish.h>

#include "data/compressed.h"

void squish_decompress_block(uint32_t number, const uint8_t *block, uint8_t *texels)
{
    squish::Decompress(texels, block, number == 1 ? squish::kDxt1 : number == 2 ? squish::kDxt3 : squish::kDxt5);
}
