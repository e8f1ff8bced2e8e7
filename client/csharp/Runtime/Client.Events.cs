// A client's events and messages.
using System;
using System.Collections.Generic;

namespace Matchwood {
  public sealed unsafe partial class Client {
    readonly Dictionary<uint, Action<Record, Failure>> asked = new Dictionary<uint, Action<Record, Failure>>();
    /// <summary>By kind of event, since asking a delegate for its list allocates.</summary>
    readonly Listeners[] listeners = new Listeners[Enum.GetValues(typeof(Native.EventKind)).Length];

    struct Listeners {
      Delegate combined;
      Delegate[] each;

      public Delegate[] Of(Delegate now) {
        if (now == null) return Array.Empty<Delegate>();
        if (!ReferenceEquals(now, combined)) each = (combined = now).GetInvocationList();
        return each;
      }
    }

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
    public event Action<Record, Field> Changed {
      add { changed += value; WatchChanges(); }
      remove { changed -= value; WatchChanges(); }
    }
    Action<Record, Field> changed;
    // In a crowd those events are most of a poll's cost. A disposed client has none.
    void WatchChanges() {
      if (!handle.IsClosed) Native.mw_watch_changes(Handle, changed != null).Require();
    }
    /// <summary>
    /// Every message, with its type as for Changed, and its tick. Until this returns it is valid, and each entity
    /// that it names can be read in Replica, even if it is gone.
    /// </summary>
    public event Action<Record, Field, ulong> Received;
    /// <summary>The same, when Shown reaches the message's tick.</summary>
    public event Action<Record, Field, ulong> MessageShown;
    /// <summary>A reliable message did not, or may not, reach the game: its name, and why.</summary>
    public event Action<string, string> Refused;
    /// <summary>The snapshot of this tick moved the prediction by this distance.</summary>
    public event Action<ulong, double> Corrected;
    /// <summary>The predicted spawn with this key became this entity, or 0.</summary>
    public event Action<long, uint> SpawnSettled;

    event Action<Field, ItemChange> ItemChanged;

    /// <summary>For each item of a collection in Replica that is added, removed or changed from now on.</summary>
    public void OnItem(Field collection, Action<ItemChange> listener) {
      Native.mw_watch_items(Handle, collection).Require();
      ItemChanged += (field, change) => {
        if (field == collection) listener(change);
      };
    }

    public void OnMessage<T>(Action<T> listener) where T : struct, IValue => Received += Only(listener);

    /// <summary>As OnMessage, but when Shown reaches the tick in which it was sent.</summary>
    public void OnMessageShown<T>(Action<T> listener) where T : struct, IValue => MessageShown += Only(listener);

    static Action<Record, Field, ulong> Only<T>(Action<T> listener) where T : struct, IValue {
      Field wanted = default(T).Type;
      return (message, type, tick) => {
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

    /// <summary>False without a seat, or when too much is waiting. A reliable one waits through a resume.</summary>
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
      if (happened.Kind == Native.EventKind.Answer) {
        if (asked.Remove(happened.Request, out Action<Record, Failure> done)) done(record, FailureOf(ref happened));
        return;
      }
      foreach (Delegate listener in listeners[(int)happened.Kind].Of(EventFor(happened.Kind))) {
        try {
          Call(listener, ref happened, record);
        } catch (Exception error) {
          Caught(error);
        }
        if (handle.IsClosed) return;
      }
    }

    Delegate EventFor(Native.EventKind kind) {
      switch (kind) {
        case Native.EventKind.State: return StateChanged;
        case Native.EventKind.Joined: return Joined;
        case Native.EventKind.MatchState: return MatchStateChanged;
        case Native.EventKind.MoveFailed: return MoveFailed;
        case Native.EventKind.Synced: return Synced;
        case Native.EventKind.Spawn: return Spawned;
        case Native.EventKind.Change: return changed;
        case Native.EventKind.Despawn: return Despawned;
        case Native.EventKind.Show: return Appeared;
        case Native.EventKind.Hide: return Disappeared;
        case Native.EventKind.Message: return Received;
        case Native.EventKind.ShowMessage: return MessageShown;
        case Native.EventKind.Refused: return Refused;
        case Native.EventKind.Correction: return Corrected;
        case Native.EventKind.Settled: return SpawnSettled;
        case Native.EventKind.Item: return ItemChanged;
        default: return null;
      }
    }

    void Call(Delegate listener, ref Native.Event happened, Record record) {
      switch (happened.Kind) {
        case Native.EventKind.Synced: ((Action)listener)(); break;
        case Native.EventKind.State: ((Action<ClientState>)listener)((ClientState)happened.Detail); break;
        case Native.EventKind.Joined: ((Action<Session>)listener)(GetSession()); break;
        case Native.EventKind.MatchState: ((Action<MatchState>)listener)((MatchState)happened.Detail); break;
        case Native.EventKind.MoveFailed: ((Action<Failure>)listener)(FailureOf(ref happened)); break;
        case Native.EventKind.Spawn:
        case Native.EventKind.Show:
          ((Action<Record>)listener)(record);
          break;
        case Native.EventKind.Change: ((Action<Record, Field>)listener)(record, happened.Type); break;
        case Native.EventKind.Despawn:
        case Native.EventKind.Hide:
          ((Action<Record, DespawnReason>)listener)(record, (DespawnReason)happened.Detail);
          break;
        case Native.EventKind.Message:
        case Native.EventKind.ShowMessage:
          ((Action<Record, Field, ulong>)listener)(record, happened.Type, (ulong)happened.Number);
          break;
        case Native.EventKind.Item:
          ((Action<Field, ItemChange>)listener)(happened.Type, new ItemChange {
            Event = (ItemEvent)happened.Detail, Entity = happened.Entity, Index = (int)happened.Number,
            Item = new Record(happened.Record),
          });
          break;
        case Native.EventKind.Refused:
          ((Action<string, string>)listener)(Utf8.Read(happened.Name), Utf8.Read(happened.Text));
          break;
        case Native.EventKind.Correction:
          ((Action<ulong, double>)listener)((ulong)happened.Number, happened.Distance);
          break;
        case Native.EventKind.Settled: ((Action<long, uint>)listener)(happened.Number, happened.Entity); break;
      }
    }
  }
}
