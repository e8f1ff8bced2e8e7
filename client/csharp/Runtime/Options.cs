// What a game tells its client.
using System;
using System.Collections.Generic;

namespace Matchwood {
  public sealed class ClientOptions {
    /// <summary>Of the server or gateway, such as "https://play.example.com".</summary>
    public string Url;
    /// <summary>Certificates to trust in place of the system's.</summary>
    public string CaFile;
    /// <summary>In place of UDP, for networks that block it.</summary>
    public bool WebSocket;
    public bool AutoResume = true;
    /// <summary>The engine's own HTTP: starts a POST of JSON. If it throws, the request has failed.</summary>
    public Action<HttpRequest> Http;
  }

  public enum JoinMode { JoinOrCreate, Join, Create }

  /// <summary>The first of Resume, Party, Code, MatchId and Match that is set says where to go.</summary>
  public sealed class JoinOptions {
    public string Match, MatchId, Code, Party, Resume, Name, Credentials;
    public Dictionary<string, string> Options, Profile;
    public JoinMode Mode;
    public uint PartySize = 1;
    public bool Private, Spectate;

    internal Native.JoinOptions ToNative(Utf8 texts) => new Native.JoinOptions {
      Match = texts.Of(Match), MatchId = texts.Of(MatchId), Code = texts.Of(Code), Party = texts.Of(Party),
      Resume = texts.Of(Resume), Name = texts.Of(Name), Credentials = texts.Of(Credentials),
      Options = texts.Of(Options), Profile = texts.Of(Profile),
      Mode = Mode, PartySize = PartySize, Private = Private, Spectate = Spectate,
    };
  }

  /// <summary>Fields are named by path, such as "pilot.health".</summary>
  public sealed class InterpolationOptions {
    /// <summary>When one of these changes, nothing of its entity slides.</summary>
    public string[] Teleports;
    /// <summary>Integers that blend, and floats that do not.</summary>
    public string[] Blended, Stepped;
    public int MaxExtrapolationMs = 100, ExtraDelayMs;
    public bool DetectTeleports = true;

    internal Native.Interpolation ToNative(Utf8 texts) => new Native.Interpolation {
      Teleports = texts.Of(Teleports), Blended = texts.Of(Blended), Stepped = texts.Of(Stepped),
      MaxExtrapolationMs = MaxExtrapolationMs > 0 ? MaxExtrapolationMs : -1, ExtraDelayMs = ExtraDelayMs,
      NoTeleportDetection = !DetectTeleports,
    };
  }

  public sealed class PredictionOptions {
    /// <summary>The server must declare each with predict.</summary>
    public string[] Components;
    /// <summary>One tick: the same as the server does.</summary>
    public Action<PredictionStep> Step;
    /// <summary>Predicts only in matches that take this input. By default, in all.</summary>
    public string Input;
    /// <summary>Predicted fields: when one changes, nothing slides.</summary>
    public string[] Teleports;
    /// <summary>The integer field by which PredictionStep.ExpectSpawn finds the server's entity.</summary>
    public string SpawnKey;
    public int SmoothingMs = 100;
    public double SnapDistance = 5;
    public bool LookAhead = true;
    /// <summary>Stores whatever else Step changes, in a slot below 256.</summary>
    public Action<int> Save;
    /// <summary>Brings back a slot, if there is one, and then makes it agree with the state.</summary>
    public Action<int?, Record> Restore;

    internal PredictionOptions Copy() => (PredictionOptions)MemberwiseClone();

    internal Native.Prediction ToNative(Utf8 texts, IntPtr user) => new Native.Prediction {
      Components = texts.Of(Components), Teleports = texts.Of(Teleports), Input = texts.Of(Input),
      SpawnKey = texts.Of(SpawnKey), SnapDistance = SnapDistance > 0 ? SnapDistance : -1,
      SmoothingMs = SmoothingMs > 0 ? SmoothingMs : -1, NoLookAhead = !LookAhead, User = user,
      Step = Step != null ? Callbacks.Step : IntPtr.Zero,
      Save = Save != null ? Callbacks.Save : IntPtr.Zero,
      Restore = Restore != null ? Callbacks.Restore : IntPtr.Zero,
    };
  }
}
