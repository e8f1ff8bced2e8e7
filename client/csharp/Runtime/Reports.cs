// What a client tells its game.
using System.Runtime.InteropServices;

namespace Matchwood {
  public enum ClientState { Idle, Joining, Playing, Resuming, Ended }
  public enum MatchState { Waiting, Running, Paused }
  public enum DespawnReason { Destroyed, LeftView, Reset }

  /// <summary>Laid out as mw_info.</summary>
  [StructLayout(LayoutKind.Sequential)]
  public struct ClientInfo {
    /// <summary>Of the newest snapshot.</summary>
    public ulong Tick;
    public double ShownTick, RoundTripMs, JitterMs, Loss;
    public ulong BytesSent, BytesReceived, Snapshots, Resumes, Desyncs;
    /// <summary>Snapshots that were compared with a prediction, and those that differed from it.</summary>
    public ulong Predictions, Corrections;
    public ClientState State;
    public MatchState MatchState;
    public uint Player, TicksPerSecond;
    /// <summary>The entity that is predicted, or 0.</summary>
    public uint Predicted;
    readonly Native.Flag synced;

    /// <summary>All that was in view has arrived.</summary>
    public bool Synced => synced;
  }

  /// <summary>A text that does not apply is empty.</summary>
  public sealed class Session {
    public readonly string MatchId, Match, Code, Party, UserId;
    /// <summary>The secret that reclaims the seat.</summary>
    public readonly string Resume;
    /// <summary>Once it has ended: such as "join_failed", "match_full" and a sentence.</summary>
    public readonly string EndReason, EndError, EndMessage;
    /// <summary>Zero when asking again will not help.</summary>
    public readonly uint RetryAfterSeconds;
    public readonly bool Spectator, Resumed;
    /// <summary>The seat was another client's before, as after a restart, so this one lacks some.</summary>
    public readonly bool MissedMessages;

    internal Session(Native.Session from) {
      MatchId = Utf8.Read(from.MatchId);
      Match = Utf8.Read(from.Match);
      Code = Utf8.Read(from.Code);
      Party = Utf8.Read(from.Party);
      UserId = Utf8.Read(from.UserId);
      Resume = Utf8.Read(from.Resume);
      EndReason = Utf8.Read(from.EndReason);
      EndError = Utf8.Read(from.EndError);
      EndMessage = Utf8.Read(from.EndMessage);
      RetryAfterSeconds = from.RetryAfterSeconds;
      Spectator = from.Spectator;
      Resumed = from.Resumed;
      MissedMessages = from.MissedMessages;
    }
  }

  /// <summary>One tick of prediction. Its records are valid until the callback returns.</summary>
  public struct PredictionStep {
    readonly Native.Step step;

    internal PredictionStep(Native.Step step) { this.step = step; }

    /// <summary>The predicted components at full precision, to advance.</summary>
    public Record State => new Record(step.State);
    /// <summary>As the server will apply it.</summary>
    public Record Input => new Record(step.Input);
    public ulong Number => step.Number;
    /// <summary>The timestep in seconds.</summary>
    public float Delta => step.Delta;
    /// <summary>False exactly once for each input: play effects only then.</summary>
    public bool Replaying => step.Replaying;

    /// <summary>
    /// The server will spawn an entity for this player with this key. Call it in replays too. When it is true, show
    /// a stand-in until Client.SpawnSettled.
    /// </summary>
    public unsafe bool ExpectSpawn(long key) {
      Native.Flag isNew;
      Native.mw_expect_spawn(step.State, key, &isNew).Require();
      return isNew;
    }

    /// <summary>The server's tick that will apply this input.</summary>
    public unsafe ulong Tick {
      get {
        ulong tick;
        Native.mw_step_tick(step.State, &tick).Require();
        return tick;
      }
    }

    /// <summary>For the player's own entities, Input. For others, the last that was shared, or the default.</summary>
    public unsafe Record InputOf(uint entity) {
      Native.Record input;
      Native.mw_step_input(step.State, entity, &input).Require();
      return new Record(input);
    }

    /// <summary>
    /// From now on <c>onto</c> carries the rider: from where it is, or else from <c>local</c>. 0 lets go. False if the
    /// rider is not predicted, if either has no position, or if the base stands on the rider.
    /// </summary>
    public unsafe bool Attach(uint rider, uint onto, StagePose? local = null) {
      StagePose offset = local.GetValueOrDefault();
      return Native.mw_attach(step.State, rider, onto, local.HasValue ? &offset : null).Worked();
    }

    /// <summary>In the world, once the entity has been carried.</summary>
    public unsafe StagePose? PoseOf(uint entity) {
      StagePose pose;
      return Native.mw_get_pose(step.State, entity, &pose).Worked() ? pose : (StagePose?)null;
    }

    /// <summary>Moves each rider by what its base has moved. That is also done before and after the step.</summary>
    public void Carry() => Native.mw_carry(step.State).Require();
  }

  /// <summary>A position, and a rotation as a quaternion. One of all zeros does not turn.</summary>
  [StructLayout(LayoutKind.Sequential)]
  public struct StagePose {
    public float X, Y, Z, FacingX, FacingY, FacingZ, FacingW;
  }

  /// <summary>A POST of JSON that the engine performs. Complete it within 15 s, from any thread.</summary>
  public sealed class HttpRequest {
    public readonly string Url, Json;
    readonly Native.Handle client;
    readonly uint request;

    internal HttpRequest(Native.Handle client, uint request, string url, string json) {
      this.client = client;
      this.request = request;
      Url = url;
      Json = json;
    }

    /// <summary>For any status that the server gave. It does nothing once the client has stopped waiting.</summary>
    public void Respond(int status, string body) {
      using (var texts = new Utf8()) {
        Status result = Native.mw_http_respond(client, request, status, texts.Of(body?.Replace('\0', '?')));
        if (result != Status.BadHandle) result.Worked();
      }
    }

    /// <summary>No answer came.</summary>
    public void Fail(string reason) => Respond(0, reason);
  }
}
