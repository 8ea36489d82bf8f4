#nullable enable
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Threading;

namespace Treadle
{
    /// <summary>Where shaders run. Threads that share a device take turns.</summary>
    public sealed unsafe class ComputeDevice : IDisposable
    {
        private const int ProfileEnum = 7;

        private static readonly Lazy<ComputeDevice> shared = new(() => new ComputeDevice());
        private static readonly AsyncLocal<ComputeDevice?> chosen = new();
        private static readonly Native.Print print = (_, text) => Log(Native.Text(text));

        // A finalizer may not wait for a dispatch, so it leaves what it drops for the next call.
        private readonly ConcurrentQueue<(Action<IntPtr> destroy, IntPtr handle)> garbage = new();
        private readonly List<Diagnostic> warnings = new();
        private readonly bool checks;
        private IntPtr handle;

        /// <summary>The options are those of the command line. The checker needs the device "cpu".</summary>
        public ComputeDevice(string name = "cpu", bool check = true, double timeoutSeconds = 0, string profile = "none",
            bool serial = false, int waveSize = 0, int workers = 0)
        {
            Native.Error error = default;
            checks = check;
            fixed (byte* spelled = Native.Utf8(name))
            {
                var desc = new Native.DeviceDesc
                {
                    name = spelled,
                    timeoutSeconds = timeoutSeconds,
                    profile = Native.treadle_enum_find(ProfileEnum, Native.Utf8(profile), &error),
                    print = Marshal.GetFunctionPointerForDelegate(print),
                    check = Convert.ToByte(check),
                    serial = Convert.ToByte(serial),
                    waveSize = checked((uint)waveSize),
                    workers = checked((uint)workers),
                };
                handle = Native.treadle_device_create(&desc, &error);
            }
            Deliver(&error);
        }

        ~ComputeDevice() => Native.treadle_device_destroy(handle);

        /// <summary>
        /// Where new shaders, buffers and textures go: the CPU under the checker, until it is set. A setting holds for
        /// the calling thread or task, so tests that run side by side can each have their own.
        /// </summary>
        public static ComputeDevice Current
        {
            get => chosen.Value is { IsOpen: true } device ? device : shared.Value;
            set => chosen.Value = value;
        }

        /// <summary>Whether warnings throw too.</summary>
        public bool Strict { get; set; }

        /// <summary>The first thousand warnings that did not throw. Each place is also logged once.</summary>
        public IReadOnlyList<Diagnostic> Warnings => warnings;

        internal object Gate { get; } = new();
        internal bool IsOpen => handle != IntPtr.Zero;

        /// <summary>Under the gate.</summary>
        internal IntPtr Handle
        {
            get
            {
                if (!IsOpen)
                    throw new ObjectDisposedException(nameof(ComputeDevice));
                while (garbage.TryDequeue(out var dropped))
                    dropped.destroy(dropped.handle);
                return handle;
            }
        }

        /// <summary>Silences findings of a kind, for one shader variable or for all.</summary>
        public void Allow(string kind, string? resource = null)
        {
            Native.Error error = default;
            lock (Gate)
            {
                Native.treadle_device_allow(Handle, Native.Utf8(kind), resource is null ? null : Native.Utf8(resource),
                    &error);
                Deliver(&error);
            }
        }

        /// <summary>Also releases everything that was made on it.</summary>
        public void Dispose()
        {
            lock (Gate)
            {
                Native.treadle_device_destroy(handle);
                handle = IntPtr.Zero;
            }
            GC.SuppressFinalize(this);
        }

        internal void Drop(Action<IntPtr> destroy, IntPtr dropped) => garbage.Enqueue((destroy, dropped));

        internal void Destroy(Action<IntPtr> destroy, ref IntPtr released)
        {
            lock (Gate)
            {
                if (IsOpen)
                    destroy(released);
                released = IntPtr.Zero;
            }
        }

        /// <summary>Under the gate: turns a failure or the checker's findings into an exception.</summary>
        internal void Deliver(Native.Error* error)
        {
            IntPtr findings = checks ? Native.treadle_device_findings(handle) : IntPtr.Zero;
            if (error->status != 0 || error->report != IntPtr.Zero || findings != IntPtr.Zero)
                Report(error, findings);
        }

        private void Report(Native.Error* error, IntPtr findings)
        {
            var diagnostics = new List<Diagnostic>();
            string text = "";
            foreach (IntPtr report in new[] { error->report, findings })
            {
                text += Native.Text(Native.treadle_report_format(report, 0));
                for (nuint i = 0; i < Native.treadle_report_count(report); i++)
                    diagnostics.Add(new Diagnostic(Native.treadle_report_get(report, i)));
            }
            bool hasFailed = error->status != 0;
            Native.treadle_error_clear(error);
            if (findings != IntPtr.Zero)
                Native.treadle_device_clear_findings(handle);
            if (hasFailed || diagnostics.Exists(each => each.IsError || Strict))
                throw new ComputeException(text.Length > 0 ? text.TrimEnd() : "out of memory", diagnostics);
            diagnostics.RemoveAll(each => warnings.Count >= 1000 ||
                warnings.Exists(old => (old.File, old.Line, old.Kind) == (each.File, each.Line, each.Kind)));
            warnings.AddRange(diagnostics);
            if (diagnostics.Count > 0)
                Log(text);
        }

#if UNITY_5_3_OR_NEWER
        private static void Log(string text) => UnityEngine.Debug.Log(text);
#else
        private static void Log(string text) => Console.Error.Write(text);
#endif
    }
}
