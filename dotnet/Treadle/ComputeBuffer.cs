#nullable enable
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
#if UNITY_5_3_OR_NEWER
using UnityEngine;
#endif

namespace Treadle
{
    /// <summary>As UnityEngine.ComputeBuffer. Until it is written, the checker counts it as uninitialised.</summary>
    public sealed unsafe class ComputeBuffer : IDisposable
    {
        private static readonly ConcurrentDictionary<Type, int> itemSizes = new();

        private IntPtr handle;

        public ComputeBuffer(int count, int stride, ComputeBufferType type = ComputeBufferType.Default)
        {
            if (count <= 0)
                throw new ArgumentException("Attempting to create a zero length compute buffer", nameof(count));
            if (stride <= 0 || stride % 4 != 0)
                throw new ArgumentException($"The stride is {stride}; it must be a multiple of 4", nameof(stride));
            (this.count, this.stride, Type) = (count, stride, type);
            Native.Error error = default;
            var desc = new Native.BufferDesc { count = (nuint)count, stride = (nuint)stride };
            lock (Device.Gate)
            {
                handle = Native.treadle_buffer_create(Device.Handle, &desc, &error);
                Device.Deliver(&error);
            }
        }

        ~ComputeBuffer() => Device.Drop(Native.treadle_buffer_destroy, handle);

        public int count { get; }
        public int stride { get; }
        public string name { get; set; } = "";

        internal ComputeDevice Device { get; } = ComputeDevice.Current;
        internal ComputeBufferType Type { get; }
        internal IntPtr Handle => IsValid() ? handle : throw new ObjectDisposedException(nameof(ComputeBuffer));

        public bool IsValid() => handle != IntPtr.Zero && Device.IsOpen;

        public void Release() => Dispose();

        public void Dispose()
        {
            Device.Destroy(Native.treadle_buffer_destroy, ref handle);
            GC.SuppressFinalize(this);
        }

        public void SetData(Array data) => SetData(data, 0, 0, Given(data).Length);

        /// <summary>Both indices and the count are in the array's own items.</summary>
        public void SetData(Array data, int managedBufferStartIndex, int computeBufferStartIndex, int count) =>
            Transfer(data, managedBufferStartIndex, computeBufferStartIndex, count, true);

        public void SetData<T>(List<T> data) where T : struct => SetData(Given(data).ToArray());

        public void SetData<T>(List<T> data, int managedBufferStartIndex, int computeBufferStartIndex, int count)
            where T : struct => SetData(Given(data).ToArray(), managedBufferStartIndex, computeBufferStartIndex, count);

        /// <summary>Fills as much of the array as the buffer has.</summary>
        public void GetData(Array data) =>
            GetData(data, 0, 0, (int)Math.Min(Given(data).Length, (long)count * stride / ItemSize(data)));

        public void GetData(Array data, int managedBufferStartIndex, int computeBufferStartIndex, int count) =>
            Transfer(data, managedBufferStartIndex, computeBufferStartIndex, count, false);

        public void SetCounterValue(uint counterValue)
        {
            Native.Error error = default;
            lock (Device.Gate)
            {
                Native.treadle_buffer_set_counter(Handle, counterValue, &error);
                Device.Deliver(&error);
            }
        }

        public static void CopyCount(ComputeBuffer src, ComputeBuffer dst, int dstOffsetBytes)
        {
            Native.Error error = default;
            lock (Given(src).Device.Gate)
            {
                Native.treadle_buffer_copy_counter(Given(dst).Handle, checked((uint)dstOffsetBytes), src.Handle, &error);
                src.Device.Deliver(&error);
            }
        }

        internal static T Given<T>(T? argument) where T : class =>
            argument ?? throw new ArgumentNullException(nameof(argument), $"The {typeof(T).Name} is null");

        private static bool IsBlittable(Type type) =>
            type.IsPrimitive || type.IsPointer
                ? type != typeof(bool) && type != typeof(char)
                : type.IsValueType && type.GetFields(BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic)
                    .All(field => IsBlittable(field.FieldType));

        private static int ItemSize(Array data) => itemSizes.GetOrAdd(data.GetType().GetElementType(), type =>
            IsBlittable(type)
                ? Marshal.SizeOf(type.IsEnum ? Enum.GetUnderlyingType(type) : type)
                : throw new ArgumentException($"{type} is not blittable: it has a bool, a char or a reference"));

        private void Transfer(Array data, int first, int place, int length, bool isWrite)
        {
            long size = ItemSize(Given(data));
            if (size % stride != 0 && stride % size != 0)
                throw new ArgumentException($"Items of {size} bytes do not fit the buffer's stride of {stride}");
            if ((first | place | length) < 0 || (long)first + length > data.Length ||
                ((long)place + length) * size > (long)count * stride)
                throw new ArgumentOutOfRangeException(nameof(data), $"{length} items of {size} bytes at {first} and " +
                    $"{place} do not fit an array of {data.Length} and a buffer of {(long)count * stride} bytes");
            Native.Error error = default;
            GCHandle pinned = GCHandle.Alloc(data, GCHandleType.Pinned);
            try
            {
                byte* bytes = (byte*)pinned.AddrOfPinnedObject() + first * size;
                (nuint offset, nuint total) = ((nuint)(place * size), (nuint)(length * size));
                lock (Device.Gate)
                {
                    if (isWrite)
                        Native.treadle_buffer_write_at(Handle, offset, bytes, total, &error);
                    else
                        Native.treadle_buffer_read_at(Handle, offset, bytes, total, &error);
                    Device.Deliver(&error);
                }
            }
            finally
            {
                pinned.Free();
            }
        }
    }
}
