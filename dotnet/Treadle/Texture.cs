#nullable enable
using System;
using System.Collections.Generic;
#if UNITY_5_3_OR_NEWER
using UnityEngine;
using UnityEngine.Rendering;
#endif

namespace Treadle
{
    /// <summary>As UnityEngine.Texture. Pixels run from the bottom left, and slices follow one another.</summary>
    public abstract unsafe class Texture : IDisposable
    {
        // By the names that RenderTextureFormat and TextureFormat give them.
        private static readonly Dictionary<string, string> formats = new()
        {
            ["Default"] = "rgba8",
            ["ARGB32"] = "rgba8",
            ["RGBA32"] = "rgba8",
            ["BGRA32"] = "bgra8",
            ["R8"] = "r8",
            ["RG16"] = "rg8",
            ["R16"] = "r16",
            ["RG32"] = "rg16",
            ["ARGB64"] = "rgba16",
            ["RGBA64"] = "rgba16",
            ["RHalf"] = "r16f",
            ["RGHalf"] = "rg16f",
            ["ARGBHalf"] = "rgba16f",
            ["RGBAHalf"] = "rgba16f",
            ["DefaultHDR"] = "rgba16f",
            ["RFloat"] = "r32f",
            ["RGFloat"] = "rg32f",
            ["ARGBFloat"] = "rgba32f",
            ["RGBAFloat"] = "rgba32f",
            ["RInt"] = "r32i",
            ["RGInt"] = "rg32i",
            ["ARGBInt"] = "rgba32i",
            ["ARGB2101010"] = "rgb10a2",
            ["RGB111110Float"] = "rg11b10f",
        };

        private readonly ComputeDevice device = ComputeDevice.Current;
        private Native.TextureDesc desc;
        private IntPtr handle;

        private protected Texture(int width, int height)
        {
            if (width <= 0 || height <= 0)
                throw new ArgumentException($"A texture cannot be {width} by {height}");
            (this.width, this.height) = (width, height);
        }

        ~Texture() => device.Drop(Native.treadle_texture_destroy, handle);

        public int width { get; }
        public int height { get; }
        public string name { get; set; } = "";
        public FilterMode filterMode { get; set; } = FilterMode.Bilinear;
        public TextureWrapMode wrapMode { get; set; }

        /// <summary>Makes the texture when it is first needed, and anew with its contents if its sampler has changed.</summary>
        internal IntPtr Handle
        {
            get
            {
                lock (device.Gate)
                {
                    Native.Sampler sampler = DescribeSampler();
                    if (!HasHandle || (sampler.minFilter, sampler.mipFilter, sampler.address[0]) !=
                        (desc.sampler.minFilter, desc.sampler.mipFilter, desc.sampler.address[0]))
                        Make(sampler);
                    return handle;
                }
            }
        }

        private protected bool HasHandle => handle != IntPtr.Zero && device.IsOpen;

        public void Dispose()
        {
            Free();
            GC.SuppressFinalize(this);
        }

        /// <summary>What the shader sees, with 0 for a missing colour and 1 for a missing alpha.</summary>
        public Color[] GetPixels(int miplevel = 0)
        {
            byte[] texels = Read(miplevel);
            Native.FormatInfo* info = Native.treadle_format_get_info(desc.format);
            var colours = new Color[texels.Length / info->sizeBytes];
            var values = new double[colours.Length * (long)info->channelCount];
            fixed (double* first = values)
                Native.treadle_format_decode(desc.format, texels, first, (nuint)colours.Length);
            long count = info->channelCount;
            float Channel(long texel, int i) => i < count ? (float)values[texel * count + i] : i == 3 ? 1 : 0;
            for (int i = 0; i < colours.Length; i++)
                colours[i] = new Color(Channel(i, 0), Channel(i, 1), Channel(i, 2), Channel(i, 3));
            return colours;
        }

        public void SetPixels(Color[] colors, int miplevel = 0)
        {
            var texels = new byte[Native.treadle_texture_level_size(Handle, checked((uint)miplevel), null)];
            uint size = Native.treadle_format_get_info(desc.format)->sizeBytes;
            if (ComputeBuffer.Given(colors).Length * size != texels.Length)
                throw new ArgumentException($"The level has {texels.Length / size} pixels, not {colors.Length}");
            double* values = stackalloc double[4];
            fixed (byte* first = texels)
            {
                for (int i = 0; i < colors.Length; i++)
                {
                    (values[0], values[1], values[2], values[3]) = (colors[i].r, colors[i].g, colors[i].b, colors[i].a);
                    Native.treadle_format_encode(desc.format, values, first + i * size, 1);
                }
            }
            Write(miplevel, texels);
        }

        private protected abstract (Enum format, TextureDimension dimension, int depth, bool hasMips) Describe();

        private protected void Free() => device.Destroy(Native.treadle_texture_destroy, ref handle);

        private protected void AverageMips()
        {
            Native.Error error = default;
            lock (device.Gate)
            {
                Native.treadle_texture_generate_mips(Handle, &error);
                device.Deliver(&error);
            }
        }

        private byte[] Read(int mip, IntPtr from = default)
        {
            Native.Error error = default;
            lock (device.Gate)
            {
                from = from == IntPtr.Zero ? Handle : from;
                var texels = new byte[Native.treadle_texture_level_size(from, checked((uint)mip), null)];
                Native.treadle_texture_read(from, (uint)mip, texels, (nuint)texels.Length, &error);
                device.Deliver(&error);
                return texels;
            }
        }

        private void Write(int mip, byte[] texels)
        {
            Native.Error error = default;
            lock (device.Gate)
            {
                Native.treadle_texture_write(Handle, (uint)mip, texels, (nuint)texels.Length, &error);
                device.Deliver(&error);
            }
        }

        private Native.Sampler DescribeSampler()
        {
            const int Linear = 0, Point = 1, Clamp = 0, Wrap = 1, Mirror = 2, MirrorOnce = 4;
            var sampler = new Native.Sampler { mipFilter = filterMode == FilterMode.Trilinear ? Linear : Point };
            sampler.minFilter = sampler.magFilter = filterMode == FilterMode.Point ? Point : Linear;
            sampler.address[0] = sampler.address[1] = sampler.address[2] = wrapMode switch
            {
                TextureWrapMode.Repeat => Wrap,
                TextureWrapMode.Mirror => Mirror,
                TextureWrapMode.MirrorOnce => MirrorOnce,
                _ => Clamp,
            };
            return sampler;
        }

        private Native.TextureDesc DescribeTexture(Native.Error* error)
        {
            var (format, dimension, depth, hasMips) = Describe();
            if (!formats.TryGetValue(format.ToString(), out string spelled))
                throw new NotSupportedException($"treadle has no texture format for {format}");
            (int code, int slices) = dimension switch
            {
                TextureDimension.Tex3D => (2, depth),
                TextureDimension.Tex2DArray => (4, depth),
                TextureDimension.Cube => (5, 6),
                TextureDimension.CubeArray => (6, depth),
                _ => (0, 1),
            };
            int longest = Math.Max(Math.Max(width, height), dimension == TextureDimension.Tex3D ? depth : 1);
            return new Native.TextureDesc
            {
                width = (uint)width,
                height = (uint)height,
                depth = checked((uint)slices),
                format = Native.treadle_format_find(Native.Utf8(spelled), error),
                dimension = code,
                mipCount = hasMips ? (uint)Convert.ToString(longest, 2).Length : 1,
            };
        }

        private void Make(Native.Sampler sampler)
        {
            Native.Error error = default;
            IntPtr owner = device.Handle, old = handle;
            Native.TextureDesc wanted = HasHandle ? desc : DescribeTexture(&error);
            wanted.sampler = sampler;
            IntPtr made = Native.treadle_texture_create(owner, &wanted, &error);
            device.Deliver(&error);
            (handle, desc) = (made, wanted);
            for (int mip = 0; old != IntPtr.Zero && mip < desc.mipCount; mip++)
                Write(mip, Read(mip, old));
            Native.treadle_texture_destroy(old);
        }
    }

    /// <summary>As UnityEngine.RenderTexture. It has no depth buffer, and its pixels can be read directly.</summary>
    public sealed class RenderTexture : Texture
    {
        public RenderTexture(int width, int height, int depth, RenderTextureFormat format = RenderTextureFormat.Default)
            : base(width, height) => (this.depth, this.format, wrapMode) = (depth, format, TextureWrapMode.Clamp);

        public int depth { get; set; }
        public RenderTextureFormat format { get; set; }
        public TextureDimension dimension { get; set; } = TextureDimension.Tex2D;
        public int volumeDepth { get; set; } = 1;
        public bool enableRandomWrite { get; set; }
        public bool useMipMap { get; set; }
        public bool autoGenerateMips { get; set; } = true;

        public bool Create() => Handle != IntPtr.Zero;
        public bool IsCreated() => HasHandle;
        public void Release() => Free();
        public void GenerateMips() => AverageMips();

        private protected override (Enum, TextureDimension, int, bool) Describe() =>
            (format, dimension, volumeDepth, useMipMap);
    }

    /// <summary>As UnityEngine.Texture2D, in linear colour. SetPixels takes effect at once.</summary>
    public sealed class Texture2D : Texture
    {
        private readonly bool hasMips;

        public Texture2D(int width, int height, TextureFormat textureFormat = TextureFormat.RGBA32, bool mipChain = true)
            : base(width, height) => (format, hasMips) = (textureFormat, mipChain);

        public TextureFormat format { get; }

        public void Apply(bool updateMipmaps = true)
        {
            if (updateMipmaps)
                AverageMips();
        }

        private protected override (Enum, TextureDimension, int, bool) Describe() =>
            (format, TextureDimension.Tex2D, 1, hasMips);
    }
}
