using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using Treadle;

namespace Tests;

public static class Cases
{
    private const string Count = """
        #pragma kernel CSMain
        RWStructuredBuffer<uint> NumBuffer;
        [numthreads(32, 1, 1)] void CSMain(uint3 id : SV_DispatchThreadID) { NumBuffer[id.x] = id.x; }
        """;

    // The calls that Unity's tutorials make, in their order.
    public static void TutorialFillsATexture()
    {
        ComputeShader shader = ComputeShader.FromSource("""
            #pragma kernel CSMain
            RWTexture2D<float4> Result;
            [numthreads(8, 8, 1)] void CSMain(uint3 id : SV_DispatchThreadID)
            { Result[id.xy] = float4(id.x & id.y, (id.x & 15) / 15.0, (id.y & 15) / 15.0, 0); }
            """);
        int kernel = shader.FindKernel("CSMain");
        RenderTexture tex = new RenderTexture(256, 256, 24);
        tex.enableRandomWrite = true;
        tex.Create();
        shader.SetTexture(kernel, "Result", tex);
        shader.Dispatch(kernel, Mathf.CeilToInt(tex.width / 8.0f), Mathf.CeilToInt(tex.height / 8.0f), 1);
        Same(tex.GetPixels(), Enumerable.Range(0, 65536).Select(i =>
            new Color(Math.Min(i % 256 & i / 256, 1), i % 16 / 15f, i / 256 % 16 / 15f, 0)));
    }

    public static void TutorialReadsABuffer()
    {
        const int count = 65536;
        ComputeShader shader = ComputeShader.FromSource(Count);
        int kernel = shader.FindKernel("CSMain");
        ComputeBuffer numbers = new ComputeBuffer(count, sizeof(int));
        int[] data = new int[count];
        shader.SetBuffer(kernel, "NumBuffer", numbers);
        shader.Dispatch(kernel, Mathf.CeilToInt(count / 32f), 1, 1);
        numbers.GetData(data);
        numbers.Release();
        Same(data, Enumerable.Range(0, count));
    }

    public static void ConstantsAreLaidOutAsInUnity()
    {
        var shader = ComputeShader.FromSource("""
            #pragma kernel K
            RWStructuredBuffer<float> Out;
            float2 pair; float after; int3 size; bool flag; float4x4 transform; float weights[2]; float3 points[2];
            [numthreads(1, 1, 1)] void K()
            {
                float4 moved = mul(transform, float4(1, 2, 3, 1));
                float all[9] = {pair.x, pair.y, after, size.z, flag, moved.x, moved.y, weights[1], points[1].z};
                for (int i = 0; i < 9; i++) Out[i] = all[i];
            }
            """);
        Matrix4x4 transform = Matrix4x4.identity;
        transform[0, 3] = 10;
        shader.SetFloat("after", 7);
        shader.SetVector(Shader.PropertyToID("pair"), new Vector4(1, 2, 3, 4));
        shader.SetInts("size", 4, 5, 6);
        shader.SetBool("flag", true);
        shader.SetMatrix("transform", transform);
        shader.SetFloats("weights", 8, 0, 0, 0, 9, 0, 0, 0);
        shader.SetVectorArray("points", [new Vector3(1, 2, 3), new Vector3(4, 5, 12)]);
        shader.SetFloat("absent", 1);
        Same(Run<float>(shader, 9), [1, 2, 7, 6, 1, 11, 2, 9, 12]);
        shader.SetFloats("weights", 8, 9);
        Same([Throws<ComputeException>(() => Run<float>(shader, 9)).Diagnostics[0].Kind], ["constant-layout"]);
    }

    public static void KeywordsKeepConstantsAndBindings()
    {
        var shader = ComputeShader.FromSource("""
            #pragma kernel K
            #pragma multi_compile _ TWICE
            RWStructuredBuffer<int> Out; int n;
            [numthreads(1, 1, 1)] void K()
            {
            #if TWICE
                Out[0] = 2 * n;
            #else
                Out[0] = n;
            #endif
            }
            """);
        shader.SetInt("n", 3);
        shader.EnableKeyword("TWICE");
        Same(Run<int>(shader, 1), [6]);
        shader.DisableKeyword("TWICE");
        Same(Run<int>(shader, 1), [3]);
    }

    public static void EachKernelHasItsOwnBuffers()
    {
        var shader = ComputeShader.FromSource("""
            #pragma kernel A
            #pragma kernel B
            RWStructuredBuffer<int> Out;
            [numthreads(1, 1, 1)] void A() { Out[0] = 1; }
            [numthreads(2, 3, 4)] void B() { Out[0] = 2; }
            """);
        ComputeBuffer first = new(1, 4), second = new(1, 4);
        shader.SetBuffer(0, "Out", first);
        shader.Dispatch(0, 1, 1, 1);
        Same([Throws<ComputeException>(() => shader.Dispatch(1, 1, 1, 1)).Diagnostics[0].Kind], ["unbound"]);
        shader.SetBuffer(1, "Out", second);
        shader.Dispatch(1, 1, 1, 1);
        shader.Dispatch(0, 1, 1, 1);
        shader.GetKernelThreadGroupSizes(shader.FindKernel("B"), out uint x, out uint y, out uint z);
        Same([Read<int>(first, 1)[0], Read<int>(second, 1)[0], (int)x, (int)y, (int)z], [1, 2, 2, 3, 4]);
        first.Release();
        Throws<ComputeException>(() => shader.Dispatch(0, 1, 1, 1));
        Throws<ObjectDisposedException>(() => first.GetData(new int[1]));
    }

    public static void ACounterDrivesAnIndirectDispatch()
    {
        var shader = ComputeShader.FromSource("""
            #pragma kernel Keep
            #pragma kernel Tally
            AppendStructuredBuffer<uint> Odd; RWStructuredBuffer<uint> Total;
            [numthreads(10, 1, 1)] void Keep(uint i : SV_DispatchThreadID) { if (i % 2) Odd.Append(i); }
            [numthreads(1, 1, 1)] void Tally() { InterlockedAdd(Total[0], 1); }
            """);
        using ComputeBuffer odd = new(10, 4, ComputeBufferType.Append), total = new(1, 4);
        using ComputeBuffer arguments = new(1, 16, ComputeBufferType.IndirectArguments);
        odd.SetCounterValue(1);
        total.SetData(new List<int> { 100 });
        arguments.SetData(new[] { 0, 0, 1, 1 });
        shader.SetBuffer(0, "Odd", total);
        Throws<ArgumentException>(() => shader.Dispatch(0, 1, 1, 1));
        shader.SetBuffer(0, "Odd", odd);
        shader.Dispatch(0, 1, 1, 1);
        ComputeBuffer.CopyCount(odd, arguments, 4);
        shader.SetBuffer(1, "Total", total);
        shader.DispatchIndirect(1, arguments, 4);
        Same(Read<int>(total, 1), [106]);
    }

    public static void AFindingThrowsWithItsLine()
    {
        var shader = ComputeShader.FromSource(Count.Replace("[id.x] =", "[0] ="), "racy.compute");
        shader.SetBuffer(0, "NumBuffer", new ComputeBuffer(1, 4));
        var thrown = Throws<ComputeException>(() => shader.Dispatch(0, 1, 1, 1));
        Same([(thrown.Diagnostics[0].Kind, thrown.Diagnostics[0].Line, thrown.Message[..15])], [("race", 3, "racy.compute:3:")]);
        ComputeDevice.Current.Allow("race", "NumBuffer");
        shader.Dispatch(0, 1, 1, 1);
        shader.SetBuffer(0, "NumBuffer", new ComputeBuffer(1, 8));
        Same([Throws<ComputeException>(() => shader.Dispatch(0, 1, 1, 1)).Diagnostics[0].Kind], ["stride"]);
        Same([Throws<ComputeException>(() => ComputeShader.FromSource(Count + "\nnonsense")).Diagnostics[0].Line], [4]);
    }

    public static void WarningsThrowOnlyWhenStrict()
    {
        var shader = ComputeShader.FromSource(Count);
        shader.SetBuffer(0, "NumBuffer", new ComputeBuffer(30, 4));
        shader.Dispatch(0, 1, 1, 1);
        shader.Dispatch(0, 1, 1, 1);
        Same(ComputeDevice.Current.Warnings.Select(each => each.Kind), ["out-of-bounds"]);
        ComputeDevice.Current.Strict = true;
        Throws<ComputeException>(() => shader.Dispatch(0, 1, 1, 1));
    }

    public static void DataMovesInPartsAndIsChecked()
    {
        using ComputeBuffer buffer = new(3, 8);
        buffer.SetData(new float[6]);
        buffer.SetData(new Vector2[] { new(1, 2), new(3, 4), new(5, 6) }, 1, 0, 2);
        Same(Read<float>(buffer, 7), [3, 4, 5, 6, 0, 0, 0]);
        Throws<ArgumentException>(() => buffer.SetData(new Vector2[4]));
        Throws<ArgumentException>(() => buffer.SetData(new Vector3[1]));
        Throws<ArgumentException>(() => buffer.SetData(new (int, bool)[1]));
        Throws<ArgumentException>(() => buffer.GetData(new float[2], 1, 0, 2));
        Throws<ArgumentException>(() => ComputeShader.FromSource(Count).FindKernel("Main"));
    }

    public static void ATextureCarriesItsSampler()
    {
        var shader = ComputeShader.FromSource("""
            #pragma kernel K
            Texture2D<float> Map; SamplerState samplerMap; RWStructuredBuffer<float> Out;
            [numthreads(1, 1, 1)] void K() { Out[0] = Map.SampleLevel(samplerMap, float2(1.375, 0.5), 0); }
            """);
        var map = new Texture2D(2, 1, TextureFormat.RFloat, false);
        map.SetPixels([new Color(4, 0, 0), new Color(8, 0, 0)]);
        map.Apply();
        shader.SetTexture(0, "Map", map);
        Same(Run<float>(shader, 1), [5]);
        map.wrapMode = TextureWrapMode.Clamp;
        Same(Run<float>(shader, 1), [8]);
    }

    public static void ThreadsShareADeviceWhileGarbageIsCollected() => Parallel.For(0, 8, _ =>
    {
        Same(Run<int>(ComputeShader.FromSource(Count.Replace("NumBuffer", "Out")), 32), Enumerable.Range(0, 32));
        GC.Collect();
        GC.WaitForPendingFinalizers();
    });

    private static T[] Read<T>(ComputeBuffer buffer, int count)
    {
        var data = new T[count];
        buffer.GetData(data);
        return data;
    }

    private static T[] Run<T>(ComputeShader shader, int count)
    {
        var buffer = new ComputeBuffer(count, 4);
        shader.SetBuffer(0, "Out", buffer);
        shader.Dispatch(0, 1, 1, 1);
        return Read<T>(buffer, count);
    }

    private static void Same<T>(IEnumerable<T> got, IEnumerable<T> wanted)
    {
        if (!got.SequenceEqual(wanted))
            throw new InvalidOperationException($"got {string.Join(", ", got.Take(16))}");
    }

    private static T Throws<T>(Action action) where T : Exception
    {
        try
        {
            action();
        }
        catch (T thrown)
        {
            return thrown;
        }
        throw new InvalidOperationException($"no {typeof(T).Name} was thrown");
    }
}
