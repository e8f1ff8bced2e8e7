using System;

namespace Matchwood {
  /// <summary>What a call of the native library gave.</summary>
  public enum Status {
    Failed = -4, BadState, BadArgument, BadHandle, Ok, Absent, Unavailable, Repaired,
  }

  /// <summary>The caller's mistake, such as a wrong name or a stale record.</summary>
  public sealed class MatchwoodException : Exception {
    public Status Status { get; }

    internal MatchwoodException(Status status, string message) : base(message) { Status = status; }
  }

  /// <summary>Why a request or a move came to nothing.</summary>
  public sealed class Failure {
    /// <summary>Such as "refused" or "unavailable".</summary>
    public string Code { get; }
    public string Message { get; }

    internal Failure(string code, string message) {
      Code = code;
      Message = message;
    }

    public override string ToString() => Code + ": " + Message;
  }

  static class Statuses {
    public static MatchwoodException Error(this Status status) =>
      new MatchwoodException(status, Utf8.Read(Native.mw_last_error()));

    /// <summary>Throws for a mistake, and is false for what is part of normal play.</summary>
    public static bool Worked(this Status status) => status >= Status.Ok ? status == Status.Ok : throw status.Error();

    public static void Require(this Status status) {
      if (status != Status.Ok) throw status.Error();
    }
  }
}
