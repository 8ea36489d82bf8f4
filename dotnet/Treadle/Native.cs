// The part of treadle.h that the binding calls. A struct that treadle hands out may be declared only in part.
#nullable enable
#pragma warning disable CS0649 // the library fills the fields in
using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Treadle
{
    internal static unsafe class Native
    {
        private const string Library = "treadle";

        internal const int Constants = 0, SamplerKind = 5;

        internal struct Error { public int status; public IntPtr report; }

        internal struct Location { public IntPtr file, sourceLine; public uint line, column, length; }

        internal struct Diagnostic
        {
            public int severity;
            public IntPtr kind;
            public Location location;
            public IntPtr message, notes, noteCount, help, resource;
            public ulong count;
        }

        internal struct DeviceDesc
        {
            public byte* name;
            public double timeoutSeconds;
            public int profile;
            public IntPtr print, printContext;
            public byte check, serial, trace;
            public fixed uint traceThread[3];
            public uint waveSize, workers;
            public IntPtr instructions, cacheFolder;
            public fixed ulong reserved[16];
        }

        internal struct BufferDesc
        {
            public nuint count, stride;
            public IntPtr data, memory;
            public int format;
            public fixed ulong reserved[8];
        }

        internal struct Sampler
        {
            public int minFilter, magFilter, mipFilter;
            public fixed int address[3];
            public fixed uint rest[18];
        }

        internal struct TextureDesc
        {
            public uint width, height, depth;
            public int format, dimension;
            public uint mipCount;
            public IntPtr data, memory;
            public Sampler sampler;
            public fixed ulong reserved[8];
        }

        internal struct FormatInfo { public IntPtr name; public int encoding; public uint channelCount, sizeBytes; }

        internal struct ShaderDesc
        {
            public byte* path, source;
            public nuint sourceSize;
            public int language;
            public IntPtr* defines, includeFolders;
            public IntPtr include, includeContext;
            public byte hlsl2021;
            public fixed ulong reserved[8];
        }

        internal struct View
        {
            public IntPtr buffer;
            public nuint offsetBytes, sizeBytes, stride;
            public int format;
            public IntPtr texture;
            public uint firstMip, mipCount;
            public fixed ulong reserved[8];
        }

        internal struct Type
        {
            public IntPtr name;
            public int shape;
            public uint sizeBytes, scalarCount, scalar, rows, columns;
            public byte rowMajor;
            public uint strideBytes;
            public IntPtr element;
            public uint elementCount;
            public Member** members;
            public uint memberCount;
        }

        internal struct Member { public IntPtr name; public Type* type; }

        internal struct Resource
        {
            public byte* name;
            public IntPtr otherName, declaration;
            public Location location;
            public int kind;
            public byte writable, hasCounter;
            public Type* element;
            public uint strideBytes;
        }

        internal struct Kernel
        {
            public IntPtr name, pass;
            public Location location;
            public fixed uint groupSize[3];
            public uint sharedBytes;
            public Resource** resources;
            public uint resourceCount;
        }

        internal struct KeywordSet { public IntPtr* keywords; public uint keywordCount; }

        internal struct ShaderInfo
        {
            public IntPtr path;
            public int language;
            public Kernel** kernels;
            public uint kernelCount;
            public Resource** resources;
            public uint resourceCount;
            public IntPtr functions;
            public uint functionCount;
            public IntPtr structs;
            public uint structCount;
            public KeywordSet** keywordSets;
            public uint keywordSetCount;
        }

        internal delegate void Print(IntPtr context, IntPtr text);

        internal static byte[] Utf8(string text) => Encoding.UTF8.GetBytes(text + "\0");

        internal static string Text(IntPtr text) => Marshal.PtrToStringUTF8(text) ?? "";

        [DllImport(Library)]
        internal static extern void treadle_error_clear(Error* error);
        [DllImport(Library)]
        internal static extern nuint treadle_report_count(IntPtr report);
        [DllImport(Library)]
        internal static extern Diagnostic* treadle_report_get(IntPtr report, nuint index);
        [DllImport(Library)]
        internal static extern IntPtr treadle_report_format(IntPtr report, int style);
        [DllImport(Library)]
        internal static extern int treadle_enum_find(int which, byte[] name, Error* error);
        [DllImport(Library)]
        internal static extern IntPtr treadle_device_create(DeviceDesc* desc, Error* error);
        [DllImport(Library)]
        internal static extern void treadle_device_destroy(IntPtr device);
        [DllImport(Library)]
        internal static extern IntPtr treadle_device_findings(IntPtr device);
        [DllImport(Library)]
        internal static extern void treadle_device_clear_findings(IntPtr device);
        [DllImport(Library)]
        internal static extern void treadle_device_allow(IntPtr device, byte[] kind, byte[]? resource, Error* error);
        [DllImport(Library)]
        internal static extern int treadle_format_find(byte[] name, Error* error);
        [DllImport(Library)]
        internal static extern FormatInfo* treadle_format_get_info(int format);
        [DllImport(Library)]
        internal static extern void treadle_format_decode(int format, byte[] texels, double* values, nuint count);
        [DllImport(Library)]
        internal static extern void treadle_format_encode(int format, double* values, byte* texels, nuint count);
        [DllImport(Library)]
        internal static extern IntPtr treadle_buffer_create(IntPtr device, BufferDesc* desc, Error* error);
        [DllImport(Library)]
        internal static extern void treadle_buffer_destroy(IntPtr buffer);
        [DllImport(Library)]
        internal static extern void treadle_buffer_write_at(
            IntPtr buffer, nuint offset, void* data, nuint size, Error* error);
        [DllImport(Library)]
        internal static extern void treadle_buffer_read_at(
            IntPtr buffer, nuint offset, void* data, nuint size, Error* error);
        [DllImport(Library)]
        internal static extern void treadle_buffer_set_counter(IntPtr buffer, uint value, Error* error);
        [DllImport(Library)]
        internal static extern void treadle_buffer_copy_counter(IntPtr to, nuint offset, IntPtr from, Error* error);
        [DllImport(Library)]
        internal static extern IntPtr treadle_texture_create(IntPtr device, TextureDesc* desc, Error* error);
        [DllImport(Library)]
        internal static extern void treadle_texture_destroy(IntPtr texture);
        [DllImport(Library)]
        internal static extern nuint treadle_texture_level_size(IntPtr texture, uint mip, uint* size);
        [DllImport(Library)]
        internal static extern void treadle_texture_write(
            IntPtr texture, uint mip, byte[] data, nuint size, Error* error);
        [DllImport(Library)]
        internal static extern void treadle_texture_read(
            IntPtr texture, uint mip, [Out] byte[] data, nuint size, Error* error);
        [DllImport(Library)]
        internal static extern void treadle_texture_generate_mips(IntPtr texture, Error* error);
        [DllImport(Library)]
        internal static extern IntPtr treadle_shader_create(IntPtr device, ShaderDesc* desc, Error* error);
        [DllImport(Library)]
        internal static extern void treadle_shader_destroy(IntPtr shader);
        [DllImport(Library)]
        internal static extern ShaderInfo* treadle_shader_get_info(IntPtr shader);
        [DllImport(Library)]
        internal static extern IntPtr treadle_shader_get_kernel(IntPtr shader, byte[] name, Error* error);
        [DllImport(Library)]
        internal static extern void treadle_bind_view(IntPtr shader, byte* name, View* view, Error* error);
        [DllImport(Library)]
        internal static extern void treadle_set_bytes(IntPtr shader, byte* name, byte* data, nuint size, Error* error);
        [DllImport(Library)]
        internal static extern void treadle_kernel_dispatch(
            IntPtr kernel, uint x, uint y, uint z, IntPtr options, Error* error);
        [DllImport(Library)]
        internal static extern void treadle_kernel_dispatch_indirect(
            IntPtr kernel, IntPtr arguments, nuint offset, IntPtr options, Error* error);
    }
}
