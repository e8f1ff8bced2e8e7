// A client's events and messages.
using System;
using System.Collections.Generic;

namespace Matchwood {
  public sealed unsafe partial class Client {
    readonly Dictionary<uint, Action<Record, Failure>> asked = new Dictionary<uint, Action<Record, Failure>>();

    public event Action<ClientState> StateChanged;
    /// <summary>After a join, a resume or a move. Each brings a new resume secret.</summary>
    public event Action<Session> Joined;
    public event Action<MatchState> MatchStateChanged;
    public event Action<Failure> MoveFailed;
    public event Action Synced;
    /// <summary>An entity came into Replica, or into Shown.</summary>
    public event Action<Record> Spawned, Appeared;
    /// <summary>An entity left Replica, or Shown. It still has its last values.</summary>
    public event Action<Record, DespawnReason> Despawned, Disappeared;
    /// <summary>A component changed, came or went. The type is default unless the game has made its Field.</summary>
    public event Action<Record, Field> Changed;
    /// <summary>Every message, with its type as for Changed, and its tick. It is valid until this returns.</summary>
    public event Action<Record, Field, ulong> Received;
    /// <summary>A reliable message did not, or may not, reach the game: its name, and why.</summary>
    public event Action<string, string> Refused;
    /// <summary>The snapshot of this tick moved the prediction by this distance.</summary>
    public event Action<ulong, double> Corrected;
    /// <summary>The predicted spawn with this key became this entity, or 0.</summary>
    public event Action<long, uint> SpawnSettled;

    public void OnMessage<T>(Action<T> listener) where T : struct, IValue {
      Field wanted = default(T).Type;
      Received += (message, type, tick) => {
        if (type == wanted) listener(message.Get<T>());
      };
    }

    /// <summary>A message to fill in and send. False until the client has first joined.</summary>
    public bool TryNewMessage(Field type, out Record message) {
      Native.Record made;
      bool worked = Native.mw_new_message(Handle, type, &made).Worked();
      message = new Record(made);
      return worked;
    }

    /// <summary>False when the client is not playing, or too much is waiting to be sent.</summary>
    public bool Send(Record message) => Native.mw_send(message.Handle).Worked();

    public bool Send<T>(T value) where T : struct, IValue {
      if (!TryNewMessage(value.Type, out Record message)) return false;
      value.Write(message);
      return Send(message);
    }

    /// <summary>Sends a request. The callback runs once: with the answer and null, or else with a failure.</summary>
    public void Ask(Record request, Action<Record, Failure> done) {
      uint number;
      Native.mw_ask(request.Handle, &number).Require();
      asked[number] = done;
    }

    /// <summary>Before the client has first joined, the callback runs at once.</summary>
    public void Ask<T, TAnswer>(T value, Action<TAnswer, Failure> done)
      where T : struct, IValue where TAnswer : struct, IValue {
      if (!TryNewMessage(value.Type, out Record request)) {
        done(default(TAnswer), new Failure("unavailable", Status.Unavailable.Error().Message));
        return;
      }
      value.Write(request);
      Ask(request, (answer, failure) => done(failure == null ? answer.Get<TAnswer>() : default(TAnswer), failure));
    }

    static Failure FailureOf(ref Native.Event happened) =>
      happened.Error == IntPtr.Zero ? null : new Failure(Utf8.Read(happened.Error), Utf8.Read(happened.Text));

    internal void Dispatch(ref Native.Event happened) {
      var record = new Record(happened.Record, happened.Entity);
      switch (happened.Kind) {
        case Native.EventKind.State: StateChanged?.Invoke((ClientState)happened.Detail); break;
        case Native.EventKind.Joined: Joined?.Invoke(GetSession()); break;
        case Native.EventKind.MatchState: MatchStateChanged?.Invoke((MatchState)happened.Detail); break;
        case Native.EventKind.MoveFailed: MoveFailed?.Invoke(FailureOf(ref happened)); break;
        case Native.EventKind.Synced: Synced?.Invoke(); break;
        case Native.EventKind.Spawn: Spawned?.Invoke(record); break;
        case Native.EventKind.Change: Changed?.Invoke(record, happened.Type); break;
        case Native.EventKind.Despawn: Despawned?.Invoke(record, (DespawnReason)happened.Detail); break;
        case Native.EventKind.Show: Appeared?.Invoke(record); break;
        case Native.EventKind.Hide: Disappeared?.Invoke(record, (DespawnReason)happened.Detail); break;
        case Native.EventKind.Message: Received?.Invoke(record, happened.Type, (ulong)happened.Number); break;
        case Native.EventKind.Refused: Refused?.Invoke(Utf8.Read(happened.Name), Utf8.Read(happened.Text)); break;
        case Native.EventKind.Correction: Corrected?.Invoke((ulong)happened.Number, happened.Distance); break;
        case Native.EventKind.Settled: SpawnSettled?.Invoke(happened.Number, happened.Entity); break;
        case Native.EventKind.Answer:
          if (asked.Remove(happened.Request, out Action<Record, Failure> done)) done(record, FailureOf(ref happened));
          break;
      }
    }
  }
}
