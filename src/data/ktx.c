/* ktx.c: KTX 2.0 files. Each mip level holds all its slices, perhaps packed by Zstandard or zlib. */
#include <inttypes.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "data/codec.h"

#define KTX_MAGIC 0xab, 'K', 'T', 'X', ' ', '2', '0', 0xbb, '\r', '\n', 0x1a, '\n'

typedef struct ktx_header {
    uint8_t magic[12];
    uint32_t vulkan, type_bytes, size[3], layer_count, face_count, level_count, scheme;
    uint32_t descriptor_offset, descriptor_bytes, keys_offset, keys_bytes;
    uint64_t global_offset, global_bytes;
    struct ktx_level {
        uint64_t offset, size_bytes, unpacked_bytes;
    } levels[16];
} ktx_header;

enum { SCHEME_NONE, SCHEME_BASIS, SCHEME_ZSTANDARD, SCHEME_ZLIB };

static bool is_bottom_up(const ktx_header *header, const data_block *bytes)
{
    static const char key[] = "KTXorientation";
    uint64_t end = MIN((uint64_t)header->keys_offset + header->keys_bytes, bytes->count);
    for (uint64_t at = header->keys_offset; at + 4 + sizeof key + 2 <= end;) {
        if (memcmp(bytes->bytes + at + 4, key, sizeof key) == 0)
            return bytes->bytes[at + 4 + sizeof key + 1] == 'u';
        at += 4 + ROUND_UP(treadle_value_load(TREADLE_SCALAR_UINT, bytes->bytes + at).natural, 4);
    }
    return false;
}

static bool inflate_level(uint32_t scheme, const uint8_t *packed, size_t packed_bytes, const data_block *unpacked)
{
    if (scheme == SCHEME_ZSTANDARD)
        return ZSTD_decompress(unpacked->bytes, unpacked->count, packed, packed_bytes) == unpacked->count;
    uLongf size_bytes = (uLongf)unpacked->count;
    return uncompress(unpacked->bytes, &size_bytes, packed, (uLong)packed_bytes) == Z_OK &&
           size_bytes == unpacked->count;
}

static void read_level(data_input *input, const ktx_header *header, const container *file, const uint8_t *bytes,
                       uint32_t number, const data_block *level)
{
    const struct ktx_level *place = &header->levels[number];
    uint64_t slice_bytes = container_slice_bytes(file, number);
    data_block unpacked = {.layout = {.name = input->where.file, .stride_bytes = 1}};
    bytes += place->offset;
    if (header->scheme && data_block_allocate(&unpacked, place->unpacked_bytes, input->error) &&
        !inflate_level(header->scheme, bytes, (size_t)place->size_bytes, &unpacked))
        report_input(input, KIND_DATA, "byte %" PRIu64 ": mip level %u is damaged", place->offset, number);
    for (uint32_t slice = 0; slice < file->slice_count && !failed(input->error); slice++)
        container_unpack(file, (header->scheme ? unpacked.bytes : bytes) + slice * slice_bytes, level, slice);
    data_block_release(&unpacked);
}

void ktx_file_read(data_input *input, const data_block *bytes, data_block *pixels)
{
    ktx_header header = {0};
    memcpy(&header, bytes->bytes, MIN(bytes->count, sizeof header));
    const container_format *format = container_find_format(0, 0, header.vulkan);
    if (bytes->count < offsetof(ktx_header, levels) ||
        memcmp(header.magic, (const uint8_t[]){KTX_MAGIC}, sizeof header.magic) != 0)
        report_input(input, KIND_DATA, "the first 80 bytes are no KTX2 header");
    else if (!format || header.scheme == SCHEME_BASIS || header.scheme > SCHEME_ZLIB)
        diagnostic_help(report_input(input, KIND_UNSUPPORTED,
                                     "treadle does not read Vulkan's format %u with supercompression %u", header.vulkan,
                                     header.scheme),
                        "it reads plain formats and BC1 to BC7; `ktx transcode` converts from Basis Universal");
    if (!format || failed(input->error))
        return;
    const container file = {*format,
                            {header.size[0], MAX(header.size[1], 1), MAX(header.size[2], 1)},
                            (uint64_t)MAX(header.layer_count, 1) * header.face_count,
                            MAX(header.level_count, 1),
                            is_bottom_up(&header, bytes)};
    for (uint32_t i = 0; !failed(input->error) && container_check(input, &file) && i < file.level_count; i++) {
        const struct ktx_level *place = &header.levels[i];
        if (place->offset > bytes->count || place->size_bytes > bytes->count - place->offset)
            report_input(input, KIND_DATA, "the image is cut off at byte %zu, in mip level %u", bytes->count, i);
        else if ((header.scheme ? place->unpacked_bytes : place->size_bytes) !=
                 file.slice_count * container_slice_bytes(&file, i))
            report_input(input, KIND_DATA, "byte %zu: the size of mip level %u does not fit the image's",
                         offsetof(ktx_header, levels) + i * sizeof *place, i);
    }
    if (failed(input->error) || !container_allocate(input, &file, pixels))
        return;
    for (uint32_t number = 0; pixels && !failed(input->error); pixels = pixels->lower)
        read_level(input, &header, &file, bytes->bytes, number++, pixels);
}

/* Khronos's basic data format descriptor, with a sample for each channel in the order of their bits. */
static uint32_t describe_format(const treadle_format_info *info, uint32_t words[23])
{
    enum { ALPHA = 15, LINEAR = 0x10, SIGNED = 0x40, REAL = 0x80 };
    treadle_encoding encoding = info->encoding;
    bool is_real = encoding == TREADLE_ENCODING_FLOAT, is_srgb = encoding == TREADLE_ENCODING_SRGB;
    bool is_signed =
        encoding == TREADLE_ENCODING_SNORM || encoding == TREADLE_ENCODING_SINT || (is_real && info->bits[0] >= 16);
    uint32_t size_bytes = 28 + 16 * info->channel_count;
    memcpy(words,
           (uint32_t[7]){size_bytes, 0, 2 | (size_bytes - 4) << 16, is_srgb ? 0x20101 : 0x10101, 0, info->size_bytes},
           28);
    for (uint32_t i = 0; i < info->channel_count; i++) {
        uint32_t *sample = words + 7;
        for (uint32_t other = 0; other < info->channel_count; other++)
            sample += info->bit_offset[other] < info->bit_offset[i] ? 4 : 0;
        uint32_t channel = (i < 3     ? i
                            : is_srgb ? ALPHA | LINEAR
                                      : ALPHA) |
                           (is_signed ? SIGNED : 0u) | (is_real ? REAL : 0u);
        sample[0] = info->bit_offset[i] | (info->bits[i] - 1u) << 16 | channel << 24;
        sample[3] = is_real ? 0x3f800000 : format_is_integer(info) ? 1 : UINT32_MAX >> (32 - info->bits[i] + is_signed);
        sample[2] = !is_signed ? 0 : is_real ? 0xbf800000 : 0 - sample[3];
    }
    return size_bytes;
}

void ktx_file_write(data_output *output)
{
    const data_block *block = output->block, *levels[16];
    const treadle_format_info *info = treadle_format_get_info(block->layout.format);
    container file = container_describe(block);
    treadle_dimension dimension = block->layout.dimension;
    bool is_line = dimension == TREADLE_DIMENSION_1D || dimension == TREADLE_DIMENSION_1D_ARRAY;
    bool is_array = dimension > TREADLE_DIMENSION_3D && dimension != TREADLE_DIMENSION_CUBE;
    uint32_t face_count = dimension >= TREADLE_DIMENSION_CUBE ? 6 : 1, descriptor[23] = {0};
    ktx_header header = {
        .magic = {KTX_MAGIC},
        .vulkan = file.format.vulkan,
        .type_bytes = info->bits[0] % 8 ? 4 : info->bits[0] / 8u,
        .size = {file.size[0], is_line ? 0 : file.size[1], dimension == TREADLE_DIMENSION_3D ? file.size[2] : 0},
        .layer_count = is_array ? (uint32_t)(file.slice_count / face_count) : 0,
        .face_count = face_count,
        .level_count = file.level_count,
        .descriptor_offset = (uint32_t)(offsetof(ktx_header, levels) + file.level_count * sizeof *header.levels),
        .descriptor_bytes = describe_format(info, descriptor)};
    uint64_t written = header.descriptor_offset + header.descriptor_bytes, end = written;
    for (uint32_t i = 0; block; block = block->lower)
        levels[i++] = block;
    /* The smallest level comes first. */
    for (uint32_t i = file.level_count; i-- > 0; end = header.levels[i].offset + header.levels[i].size_bytes) {
        uint64_t size_bytes = file.slice_count * container_slice_bytes(&file, i);
        header.levels[i] = (struct ktx_level){ROUND_UP(end, MAX(info->size_bytes, 4)), size_bytes, size_bytes};
    }
    fwrite(&header, header.descriptor_offset, 1, output->stream);
    fwrite(descriptor, header.descriptor_bytes, 1, output->stream);
    for (uint32_t i = file.level_count; i-- > 0; written += header.levels[i].size_bytes) {
        for (; written < header.levels[i].offset; written++)
            fputc(0, output->stream);
        for (uint32_t slice = 0; slice < file.slice_count; slice++)
            container_write_slice(&file, levels[i], slice, output->stream);
    }
}
