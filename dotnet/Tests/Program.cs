// Runs each public method of Cases on a device of its own; or, given "time", prints the nanoseconds of a dispatch.
using System;
using System.Diagnostics;
using System.Linq;
using System.Reflection;
using Treadle;

if (args.Contains("time"))
{
    ComputeDevice.Current = new ComputeDevice(check: false);
    var shader = ComputeShader.FromSource("#pragma kernel Add\nRWStructuredBuffer<uint> B; uint step;\n" +
        "[numthreads(1, 1, 1)] void Add() { B[0] += step; }");
    int step = Shader.PropertyToID("step");
    shader.SetBuffer(0, "B", new ComputeBuffer(1, 4));
    Console.WriteLine(Enumerable.Range(0, 400).Min(_ =>
    {
        long start = Stopwatch.GetTimestamp();
        for (int i = 0; i < 2000; i++)
        {
            shader.SetInt(step, i);
            shader.Dispatch(0, 1, 1, 1);
        }
        return Stopwatch.GetElapsedTime(start).TotalNanoseconds / 2000;
    }));
    return 0;
}

int failures = 0;
MethodInfo[] cases = typeof(Tests.Cases).GetMethods(BindingFlags.Public | BindingFlags.Static);
foreach (MethodInfo test in cases)
{
    using var device = ComputeDevice.Current = new ComputeDevice(timeoutSeconds: 60);
    try
    {
        test.Invoke(null, null);
    }
    catch (TargetInvocationException failure)
    {
        Console.WriteLine($"FAIL {test.Name}: {failure.InnerException}");
        failures++;
    }
}
Console.WriteLine($"{cases.Length - failures} of {cases.Length} passed");
return failures;
