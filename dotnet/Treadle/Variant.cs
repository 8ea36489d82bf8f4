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
    /// <summary>What SetBuffer, SetTexture or SetConstantBuffer was given.</summary>
    internal sealed class Binding
    {
        public ComputeBuffer? buffer;
        public Texture? texture;
        public int place, size; // a mip level or an offset in bytes, and how many bytes
    }

    /// <summary>The bytes that a constant was last given.</summary>
    internal sealed class Constant
    {
        public int id, length;
        public long serial;
        public byte[] bytes = new byte[16];
    }

    /// <summary>
    /// A shader compiled with one set of keywords. Unity binds for each kernel and treadle for the whole shader, so this
    /// remembers what is bound, and changes only what the next kernel needs changed.
    /// </summary>
    internal sealed unsafe class Variant
    {
        private readonly Dictionary<int, uint> constantSizes = new();
        private readonly Dictionary<int, Bound> bound = new();
        private long constantSerial;

        public Variant(ComputeDevice device, string path, string? source, string[] folders, string[] keywords)
        {
            Native.Error error = default;
            IntPtr[] texts = keywords.Append(null).Concat(folders).Append(null)
                .Select(text => text is null ? IntPtr.Zero : Marshal.StringToCoTaskMemUTF8(text)).ToArray();
            fixed (byte* name = Native.Utf8(path), text = source is null ? null : Native.Utf8(source))
            fixed (IntPtr* lists = texts)
            {
                var desc = new Native.ShaderDesc
                {
                    path = name,
                    source = text,
                    defines = lists,
                    includeFolders = lists + keywords.Length + 1,
                };
                Handle = Native.treadle_shader_create(device.Handle, &desc, &error);
            }
            Array.ForEach(texts, Marshal.FreeCoTaskMem);
            try
            {
                device.Deliver(&error);
            }
            catch (ComputeException)
            {
                Native.treadle_shader_destroy(Handle);
                throw;
            }
            Native.ShaderInfo* info = Native.treadle_shader_get_info(Handle);
            for (int i = 0; i < info->resourceCount; i++)
                Learn(info->resources[i]);
            for (int i = 0; i < info->kernelCount; i++)
                Kernels.Add(new Kernel(this, info->kernels[i], i));
            for (int i = 0; i < info->keywordSetCount; i++)
            {
                var set = new Span<IntPtr>(info->keywordSets[i]->keywords, (int)info->keywordSets[i]->keywordCount);
                KeywordSets.Add(Array.ConvertAll(set.ToArray(), Native.Text));
            }
        }

        public IntPtr Handle { get; }
        public List<Kernel> Kernels { get; } = new();
        public List<string[]> KeywordSets { get; } = new();

        /// <summary>Sets those that have changed since this variant last ran. The list is in the order of setting.</summary>
        public void Apply(List<Constant> constants, Native.Error* error)
        {
            int next = constants.Count;
            while (next > 0 && constants[next - 1].serial > constantSerial)
                next--;
            for (; next < constants.Count && error->status == 0; next++)
            {
                Constant constant = constants[next];
                constantSerial = constant.serial;
                if (!constantSizes.TryGetValue(constant.id, out uint size))
                    continue;
                fixed (byte* name = Shader.NameOf(constant.id), bytes = constant.bytes)
                    Native.treadle_set_bytes(Handle, name, bytes, Math.Min((uint)constant.length, size), error);
            }
        }

        private void Learn(Native.Resource* resource)
        {
            bound[Shader.PropertyToID(Native.Text((IntPtr)resource->name))] = new Bound();
            for (int i = 0; resource->kind == Native.Constants && i < resource->element->memberCount; i++)
            {
                Native.Member* member = resource->element->members[i];
                constantSizes[Shader.PropertyToID(Native.Text(member->name))] = member->type->sizeBytes;
            }
        }

        private sealed class Bound
        {
            public Binding? binding;
            public IntPtr handle;
        }

        internal sealed class Kernel
        {
            private readonly IntPtr shader;
            private readonly List<(int id, IntPtr resource, Bound bound)> slots = new();

            public Kernel(Variant owner, Native.Kernel* info, int index)
            {
                Native.Error error = default;
                shader = owner.Handle;
                Handle = Native.treadle_shader_get_kernel(shader, Native.Utf8($"{index}"), &error);
                Name = Native.Text(info->name);
                GroupSize = (info->groupSize[0], info->groupSize[1], info->groupSize[2]);
                for (int i = 0; i < info->resourceCount; i++)
                {
                    int id = Shader.PropertyToID(Native.Text((IntPtr)info->resources[i]->name));
                    if (info->resources[i]->kind != Native.SamplerKind && owner.bound.TryGetValue(id, out Bound bound))
                        slots.Add((id, (IntPtr)info->resources[i], bound));
                }
            }

            public IntPtr Handle { get; }
            public string Name { get; }
            public (uint x, uint y, uint z) GroupSize { get; }

            public void Bind(Dictionary<int, Binding> own, Dictionary<int, Binding> blocks, Native.Error* error)
            {
                foreach (var (id, address, bound) in slots)
                {
                    var resource = (Native.Resource*)address;
                    (resource->kind == Native.Constants ? blocks : own).TryGetValue(id, out Binding? wanted);
                    IntPtr handle = wanted?.texture?.Handle ??
                        (wanted?.buffer?.IsValid() == true ? wanted.buffer.Handle : IntPtr.Zero);
                    if (wanted == bound.binding && handle == bound.handle && wanted?.texture is null)
                        continue;
                    Native.View view = wanted is null || handle == IntPtr.Zero ? default : ViewOf(wanted, resource);
                    Native.treadle_bind_view(shader, resource->name, &view, error);
                    if (error->status == 0)
                        (bound.binding, bound.handle) = (wanted, handle);
                }
            }

            private static Native.View ViewOf(Binding binding, Native.Resource* resource)
            {
                if (resource->writable != 0 && binding.texture is not (null or RenderTexture { enableRandomWrite: true }))
                    throw new ArgumentException($"'{Native.Text((IntPtr)resource->name)}' is written, so it needs a " +
                        "RenderTexture with enableRandomWrite");
                if (binding.buffer is not ComputeBuffer buffer)
                    return new Native.View { texture = binding.texture!.Handle, firstMip = (uint)binding.place };
                if (resource->hasCounter != 0 && (buffer.Type & (ComputeBufferType.Append | ComputeBufferType.Counter)) == 0)
                    throw new ArgumentException($"'{Native.Text((IntPtr)resource->name)}' uses a counter, so its " +
                        "buffer needs ComputeBufferType.Append or ComputeBufferType.Counter");
                // Raw words and indirect arguments have no elements for the shader's stride to disagree with.
                bool isWords = (buffer.Type & (ComputeBufferType.Raw | ComputeBufferType.IndirectArguments)) != 0;
                return new Native.View
                {
                    buffer = buffer.Handle,
                    offsetBytes = (nuint)binding.place,
                    sizeBytes = (nuint)binding.size,
                    stride = isWords ? resource->strideBytes : 0,
                };
            }
        }
    }
}
