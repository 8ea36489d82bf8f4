#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
#if UNITY_5_3_OR_NEWER
using UnityEngine;
#endif

namespace Treadle
{
    /// <summary>
    /// As UnityEngine.ComputeShader: buffers and textures are set for one kernel and constants for all, a constant takes
    /// the bytes that it is given, and a name that the shader lacks is passed over.
    /// </summary>
    public sealed unsafe class ComputeShader : IDisposable
    {
        private readonly ComputeDevice device = ComputeDevice.Current;
        private readonly string path;
        private readonly string? source;
        private readonly string[] includeFolders;
        private readonly Dictionary<string, Variant> variants = new();
        private readonly Variant plain;
        private readonly HashSet<string> keywords = new();
        private readonly Dictionary<int, Binding>[] bindings;
        private readonly Dictionary<int, Binding> blocks = new();
        private readonly Dictionary<int, Constant> constantsById = new();
        private readonly List<Constant> constants = new();
        private Variant? current;
        private long constantSerial;

        private ComputeShader(string path, string? source, string[] includeFolders)
        {
            (this.path, this.source, this.includeFolders) = (path, source, includeFolders);
            name = System.IO.Path.GetFileNameWithoutExtension(path);
            lock (device.Gate)
                plain = Compile(Array.Empty<string>());
            bindings = plain.Kernels.Select(_ => new Dictionary<int, Binding>()).ToArray();
        }

        ~ComputeShader()
        {
            foreach (Variant variant in variants.Values)
                device.Drop(Native.treadle_shader_destroy, variant.Handle);
        }

        public string name { get; set; }

        public string[] shaderKeywords
        {
            get => keywords.ToArray();
            set => ChangeKeywords(() =>
            {
                keywords.Clear();
                keywords.UnionWith(value ?? Array.Empty<string>());
            });
        }

        /// <summary>Compiles a file, in place of the asset that Unity would give.</summary>
        public static ComputeShader Load(string path, params string[] includeFolders) =>
            new(ComputeBuffer.Given(path), null, includeFolders);

        /// <summary>The path names the text in messages, gives its language, and is where includes start.</summary>
        public static ComputeShader FromSource(string source, string path = "source.compute",
            params string[] includeFolders) => new(path, ComputeBuffer.Given(source), includeFolders);

        public void Dispose()
        {
            lock (device.Gate)
            {
                foreach (Variant variant in variants.Values)
                {
                    IntPtr handle = variant.Handle;
                    device.Destroy(Native.treadle_shader_destroy, ref handle);
                }
                variants.Clear();
            }
            GC.SuppressFinalize(this);
        }

        public bool HasKernel(string name) => plain.Kernels.Exists(kernel => kernel.Name == name);

        public int FindKernel(string name) => HasKernel(name)
            ? plain.Kernels.FindIndex(kernel => kernel.Name == name)
            : throw new ArgumentException($"Kernel '{name}' not found. {path} has: " +
                string.Join(", ", plain.Kernels.Select(kernel => kernel.Name)));

        public bool IsSupported(int kernelIndex) => (uint)kernelIndex < bindings.Length;

        public void GetKernelThreadGroupSizes(int kernelIndex, out uint x, out uint y, out uint z)
        {
            lock (device.Gate)
                (x, y, z) = Choose().Kernels[Checked(kernelIndex)].GroupSize;
        }

        public void EnableKeyword(string keyword) => ChangeKeywords(() => keywords.Add(keyword));
        public void DisableKeyword(string keyword) => ChangeKeywords(() => keywords.Remove(keyword));
        public bool IsKeywordEnabled(string keyword) => keywords.Contains(keyword);

        public void SetFloat(int nameID, float val) => Set(nameID, new ReadOnlySpan<float>(&val, 1));
        public void SetInt(int nameID, int val) => Set(nameID, new ReadOnlySpan<int>(&val, 1));
        public void SetBool(int nameID, bool val) => SetInt(nameID, val ? 1 : 0);
        public void SetVector(int nameID, Vector4 val) => Set(nameID, new ReadOnlySpan<Vector4>(&val, 1));
        public void SetMatrix(int nameID, Matrix4x4 val) => Set(nameID, new ReadOnlySpan<Matrix4x4>(&val, 1));
        /// <summary>As in Unity, each element of an array takes four numbers, so the host pads them.</summary>
        public void SetFloats(int nameID, params float[] values) => Set<float>(nameID, values);
        public void SetInts(int nameID, params int[] values) => Set<int>(nameID, values);
        public void SetVectorArray(int nameID, Vector4[] values) => Set<Vector4>(nameID, values);
        public void SetMatrixArray(int nameID, Matrix4x4[] values) => Set<Matrix4x4>(nameID, values);

        public void SetBuffer(int kernelIndex, int nameID, ComputeBuffer buffer) =>
            Bind(bindings[Checked(kernelIndex)], nameID, ComputeBuffer.Given(buffer), null, 0, 0);

        public void SetTexture(int kernelIndex, int nameID, Texture texture, int mipLevel = 0) =>
            Bind(bindings[Checked(kernelIndex)], nameID, null, ComputeBuffer.Given(texture), mipLevel, 0);

        public void SetConstantBuffer(int nameID, ComputeBuffer buffer, int offset, int size) =>
            Bind(blocks, nameID, ComputeBuffer.Given(buffer), null, offset, size);

        public void SetFloat(string name, float val) => SetFloat(Id(name), val);
        public void SetInt(string name, int val) => SetInt(Id(name), val);
        public void SetBool(string name, bool val) => SetBool(Id(name), val);
        public void SetVector(string name, Vector4 val) => SetVector(Id(name), val);
        public void SetMatrix(string name, Matrix4x4 val) => SetMatrix(Id(name), val);
        public void SetFloats(string name, params float[] values) => SetFloats(Id(name), values);
        public void SetInts(string name, params int[] values) => SetInts(Id(name), values);
        public void SetVectorArray(string name, Vector4[] values) => SetVectorArray(Id(name), values);
        public void SetMatrixArray(string name, Matrix4x4[] values) => SetMatrixArray(Id(name), values);
        public void SetBuffer(int kernelIndex, string name, ComputeBuffer buffer) =>
            SetBuffer(kernelIndex, Id(name), buffer);
        public void SetTexture(int kernelIndex, string name, Texture texture, int mipLevel = 0) =>
            SetTexture(kernelIndex, Id(name), texture, mipLevel);
        public void SetConstantBuffer(string name, ComputeBuffer buffer, int offset, int size) =>
            SetConstantBuffer(Id(name), buffer, offset, size);

        /// <exception cref="ComputeException">The checker found a fault, or the dispatch was refused.</exception>
        public void Dispatch(int kernelIndex, int threadGroupsX, int threadGroupsY, int threadGroupsZ)
        {
            if (threadGroupsX <= 0 || threadGroupsY <= 0 || threadGroupsZ <= 0)
                throw new ArgumentException("Thread group size must be above zero");
            Native.Error error = default;
            lock (device.Gate)
            {
                Native.treadle_kernel_dispatch(Prepare(kernelIndex, &error), (uint)threadGroupsX, (uint)threadGroupsY,
                    (uint)threadGroupsZ, IntPtr.Zero, &error);
                device.Deliver(&error);
            }
        }

        public void DispatchIndirect(int kernelIndex, ComputeBuffer argsBuffer, uint argsOffset = 0)
        {
            if ((ComputeBuffer.Given(argsBuffer).Type & ComputeBufferType.IndirectArguments) == 0)
                throw new ArgumentException("The buffer needs ComputeBufferType.IndirectArguments", nameof(argsBuffer));
            Native.Error error = default;
            lock (device.Gate)
            {
                IntPtr arguments = argsBuffer.Handle, kernel = Prepare(kernelIndex, &error);
                Native.treadle_kernel_dispatch_indirect(kernel, arguments, argsOffset, IntPtr.Zero, &error);
                device.Deliver(&error);
                GC.KeepAlive(argsBuffer);
            }
        }

        private static int Id(string name) => Shader.PropertyToID(name);

        private int Checked(int kernelIndex) => IsSupported(kernelIndex)
            ? kernelIndex
            : throw new ArgumentException($"Kernel index ({kernelIndex}) out of range", nameof(kernelIndex));

        private void ChangeKeywords(Action change)
        {
            lock (device.Gate)
            {
                change();
                current = null;
            }
        }

        private Variant Compile(string[] defines)
        {
            string key = string.Join(" ", defines);
            if (!variants.TryGetValue(key, out Variant variant))
                variants[key] = variant = new Variant(device, path, source, includeFolders, defines);
            return variant;
        }

        // Of each multi_compile line, the first keyword that is enabled.
        private Variant Choose() => variants.Count == 0 || !device.IsOpen
            ? throw new ObjectDisposedException(nameof(ComputeShader))
            : current ??= Compile(plain.KeywordSets.SelectMany(set => set.Where(keywords.Contains).Take(1)).ToArray());

        private IntPtr Prepare(int kernelIndex, Native.Error* error)
        {
            Variant variant = Choose();
            Variant.Kernel kernel = variant.Kernels[Checked(kernelIndex)];
            kernel.Bind(bindings[kernelIndex], blocks, error);
            variant.Apply(constants, error);
            return kernel.Handle;
        }

        private void Bind(Dictionary<int, Binding> table, int id, ComputeBuffer? buffer, Texture? texture, int place,
            int size)
        {
            if ((place | size) < 0)
                throw new ArgumentException("A mip level, an offset or a size cannot be negative");
            lock (device.Gate)
            {
                if (!table.TryGetValue(id, out Binding old) || old.buffer != buffer || old.texture != texture ||
                    old.place != place || old.size != size)
                    table[id] = new Binding { buffer = buffer, texture = texture, place = place, size = size };
            }
        }

        private void Set<T>(int id, ReadOnlySpan<T> values) where T : struct
        {
            ReadOnlySpan<byte> bytes = MemoryMarshal.AsBytes(values);
            if (bytes.IsEmpty)
                return;
            lock (device.Gate)
            {
                if (constantsById.TryGetValue(id, out Constant constant))
                    constants.RemoveAt(constants.LastIndexOf(constant));
                else
                    constantsById[id] = constant = new Constant { id = id };
                if (constant.bytes.Length < bytes.Length)
                    constant.bytes = new byte[bytes.Length];
                bytes.CopyTo(constant.bytes);
                (constant.length, constant.serial) = (bytes.Length, ++constantSerial);
                constants.Add(constant);
            }
        }
    }
}
