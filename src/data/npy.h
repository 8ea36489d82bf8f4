/* npy.h: what the header of a NumPy file says. */
#ifndef TREADLE_DATA_NPY_H
#define TREADLE_DATA_NPY_H

#include "data/codec.h"

#define NPY_MAGIC "\x93NUMPY"
#define NPY_MAGIC_BYTES 6u
#define NPY_AXIS_LIMIT 64u

/* One number of an item. A complex one is two floats. */
typedef struct npy_scalar {
    char kind; /* 'b', 'i', 'u' or 'f' */
    uint8_t size_bytes;
    bool is_big_endian;
    uint32_t offset_bytes;
} npy_scalar;

/* A field of a structured dtype that has no fields of its own. */
typedef struct npy_field {
    const char *path; /* "pos", "lights[1].colour" */
    data_range scalars;
} npy_field;

typedef struct npy_header {
    ARRAY(npy_scalar) scalars;
    ARRAY(npy_field) fields; /* none for a plain dtype */
    uint32_t item_bytes;
    bool is_fortran_order;
    uint64_t shape[NPY_AXIS_LIMIT];
    uint32_t axis_count;
    uint64_t item_count;
} npy_header;

/* Leaves the stream at the first item, having checked that the file holds them all. */
bool npy_header_read(data_input *input, npy_header *header);

#endif
