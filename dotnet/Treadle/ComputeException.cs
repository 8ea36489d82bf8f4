#nullable enable
using System;
using System.Collections.Generic;

namespace Treadle
{
    /// <summary>A compile error, a refused call or a finding of the checker.</summary>
    public sealed class Diagnostic
    {
        internal unsafe Diagnostic(Native.Diagnostic* from)
        {
            IsError = from->severity == 0;
            Kind = Native.Text(from->kind);
            Message = Native.Text(from->message);
            File = Native.Text(from->location.file);
            Line = (int)from->location.line;
            Column = (int)from->location.column;
            Help = Native.Text(from->help);
            Resource = Native.Text(from->resource);
            Count = from->count;
        }

        public bool IsError { get; }
        /// <summary>"race", "stride", "syntax", ...</summary>
        public string Kind { get; }
        public string Message { get; }
        /// <summary>Empty, with a line of 0, where there is no place to name.</summary>
        public string File { get; }
        public int Line { get; }
        public int Column { get; }
        public string Help { get; }
        public string Resource { get; }
        public ulong Count { get; }

        public override string ToString() =>
            $"{(Line > 0 ? $"{File}:{Line}:{Column}: " : "")}{(IsError ? "error" : "warning")}: {Message} [{Kind}]";
    }

    /// <summary>Its message is treadle's report, with the shader's lines. The device stays usable.</summary>
    public sealed class ComputeException : Exception
    {
        internal ComputeException(string message, IReadOnlyList<Diagnostic> diagnostics) : base(message) =>
            Diagnostics = diagnostics;

        public IReadOnlyList<Diagnostic> Diagnostics { get; }
    }
}
