#nullable enable
using System.Collections.Concurrent;
using System.Threading;

namespace Treadle
{
    /// <summary>Property ids, as UnityEngine.Shader gives them.</summary>
    public static class Shader
    {
        private static readonly ConcurrentDictionary<string, int> ids = new();
        private static readonly ConcurrentDictionary<int, byte[]> names = new();
#if !UNITY_5_3_OR_NEWER
        private static int lastId;
#endif

        public static int PropertyToID(string name) => ids.GetOrAdd(name, added =>
        {
#if UNITY_5_3_OR_NEWER
            int id = UnityEngine.Shader.PropertyToID(added);
#else
            int id = Interlocked.Increment(ref lastId);
#endif
            names[id] = Native.Utf8(added);
            return id;
        });

        /// <summary>Null for an id that only Unity has given out, which is then no name of a loaded shader.</summary>
        internal static byte[]? NameOf(int id) => names.TryGetValue(id, out byte[] name) ? name : null;
    }
}
