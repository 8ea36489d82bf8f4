// Outside Unity, the few of its plain types that the methods take. Inside it, they take Unity's own.
#if !UNITY_5_3_OR_NEWER
#nullable enable
using System;
using System.Runtime.InteropServices;

namespace Treadle
{
    [Flags]
    public enum ComputeBufferType
    {
        Default = 0, Raw = 1, Append = 2, Counter = 4, Constant = 8, Structured = 16, IndirectArguments = 256,
    }

    public enum FilterMode { Point, Bilinear, Trilinear }

    public enum TextureWrapMode { Repeat, Clamp, Mirror, MirrorOnce }

    public enum TextureDimension { Tex2D, Tex3D, Cube, Tex2DArray, CubeArray }

    public enum RenderTextureFormat
    {
        Default, DefaultHDR, ARGB32, BGRA32, R8, RG16, R16, RG32, ARGB64, RHalf, RGHalf, ARGBHalf, RFloat, RGFloat,
        ARGBFloat, RInt, RGInt, ARGBInt, ARGB2101010, RGB111110Float,
    }

    public enum TextureFormat
    {
        RGBA32, ARGB32, BGRA32, R8, RG16, R16, RG32, RGBA64, RHalf, RGHalf, RGBAHalf, RFloat, RGFloat, RGBAFloat,
    }

    public struct Vector2
    {
        public float x, y;

        public Vector2(float x, float y) => (this.x, this.y) = (x, y);
    }

    public struct Vector3
    {
        public float x, y, z;

        public Vector3(float x, float y, float z = 0) => (this.x, this.y, this.z) = (x, y, z);
    }

    public struct Vector4
    {
        public float x, y, z, w;

        public Vector4(float x, float y, float z = 0, float w = 0) => (this.x, this.y, this.z, this.w) = (x, y, z, w);

        public static implicit operator Vector4(Vector2 v) => new(v.x, v.y);
        public static implicit operator Vector4(Vector3 v) => new(v.x, v.y, v.z);
        public static implicit operator Vector4(Color c) => new(c.r, c.g, c.b, c.a);
        public static implicit operator Vector4(System.Numerics.Vector4 v) => new(v.X, v.Y, v.Z, v.W);
    }

    public struct Color
    {
        public float r, g, b, a;

        public Color(float r, float g, float b, float a = 1) => (this.r, this.g, this.b, this.a) = (r, g, b, a);
    }

    /// <summary>Stored column by column; m01 is row 0 of column 1.</summary>
    public struct Matrix4x4
    {
        public float m00, m10, m20, m30, m01, m11, m21, m31, m02, m12, m22, m32, m03, m13, m23, m33;

        public Matrix4x4(Vector4 column0, Vector4 column1, Vector4 column2, Vector4 column3) =>
            this = MemoryMarshal.Cast<Vector4, Matrix4x4>(new[] { column0, column1, column2, column3 })[0];

        public static Matrix4x4 identity => new() { m00 = 1, m11 = 1, m22 = 1, m33 = 1 };

        public float this[int row, int column]
        {
            get => MemoryMarshal.CreateSpan(ref m00, 16).Slice(column * 4, 4)[row];
            set => MemoryMarshal.CreateSpan(ref m00, 16).Slice(column * 4, 4)[row] = value;
        }
    }

    /// <summary>What host code uses to count groups.</summary>
    public static class Mathf
    {
        public static int CeilToInt(float f) => (int)MathF.Ceiling(f);
    }
}
#endif
