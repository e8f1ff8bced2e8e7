using System;
using System.Collections.Generic;
using System.Runtime.ExceptionServices;

namespace Matchwood {
  /// <summary>A game client, for one thread at a time. Call Poll each frame; events are raised inside it.</summary>
  public sealed unsafe partial class Client : IDisposable {
    readonly ClientHandle handle = new ClientHandle();
    readonly Action<HttpRequest> http;
    readonly List<Predictor> predictors = new List<Predictor>();
    uint[] group = new uint[16];
    ExceptionDispatchInfo caught;

    public Client(string url) : this(new ClientOptions { Url = url }) {}

    public Client(ClientOptions options) {
      uint version = Native.mw_interface_version();
      if (version != Native.InterfaceVersion) {
        throw new MatchwoodException(
          Status.Failed, $"matchwood_c has interface {version}, and this package needs {Native.InterfaceVersion}");
      }
      http = options.Http;
      using (var texts = new Utf8()) {
        handle.Create(new Native.Options {
          Url = texts.Of(options.Url ?? ""), CaFile = texts.Of(options.CaFile), User = handle.UserFor(this),
          OnEvent = Callbacks.Event, HttpPost = http != null ? Callbacks.Post : IntPtr.Zero,
          WebSocket = options.WebSocket, NoAutoResume = !options.AutoResume,
        });
      }
      Replica = new Layer(this, 0);
      Predicted = new Layer(this, 1);
      Shown = new Layer(this, 2);
    }

    /// <summary>Leaves. No event is raised afterwards.</summary>
    public void Dispose() => handle.Dispose();

    internal Native.Handle Handle => handle.Value;

    /// <summary>The entities as the newest snapshots have them.</summary>
    public Layer Replica { get; }
    /// <summary>The same, with predicted components as they are after the newest input.</summary>
    public Layer Predicted { get; }
    /// <summary>For drawing: interpolated, and with predicted components smoothed, where those are on.</summary>
    public Layer Shown { get; }

    public ClientState State => Info.State;

    public ClientInfo Info {
      get {
        ClientInfo info;
        Native.mw_get_info(Handle, &info).Require();
        return info;
      }
    }

    /// <summary>Game seconds in a real second: 1, or less while the server cannot keep up with the match.</summary>
    public double Pace {
      get {
        double pace;
        Native.mw_get_pace(Handle, &pace).Require();
        return pace;
      }
    }

    /// <summary>Makes a copy of the session's texts.</summary>
    public Session GetSession() {
      Native.Session session;
      Native.mw_get_session(Handle, &session).Require();
      var copy = new Session(session);
      GC.KeepAlive(this);
      return copy;
    }

    /// <summary>If a callback throws, all the others still run, and then the first error comes out.</summary>
    public void Poll() {
      Status status = Native.mw_poll(Handle);
      ExceptionDispatchInfo error = caught;
      caught = null;
      error?.Throw();
      status.Require();
    }

    internal void Caught(Exception error) => caught = caught ?? ExceptionDispatchInfo.Capture(error);

    /// <summary>Asks for a seat, after leaving any that it has. The client goes on to Playing or Ended.</summary>
    public void Join(JoinOptions options) {
      using (var texts = new Utf8()) {
        Native.JoinOptions given = options.ToNative(texts);
        Native.mw_join(Handle, &given).Require();
      }
      GC.KeepAlive(this);
    }

    /// <summary>Goes to another match on the same connection. It raises Joined or MoveFailed.</summary>
    public void Move(JoinOptions options) {
      using (var texts = new Utf8()) {
        Native.JoinOptions given = options.ToNative(texts);
        Native.mw_move(Handle, &given).Require();
      }
    }

    /// <summary>Takes a seat that the game's backend reserved.</summary>
    public void Connect(string ticket) {
      using (var texts = new Utf8()) Native.mw_connect(Handle, texts.Of(ticket)).Require();
    }

    public void Leave() => Native.mw_leave(Handle).Require();

    /// <summary>Lets go of the connection, and keeps the seat for a join with Resume.</summary>
    public void Disconnect() => Native.mw_disconnect(Handle).Require();

    /// <summary>Simulates a bad link, in each direction. Loss is from 0 to 1.</summary>
    public void SetLink(double delayMs = 0, double jitterMs = 0, double loss = 0) =>
      Native.mw_set_link(Handle, delayMs, jitterMs, loss).Require();

    internal void Post(uint number, string url, string json) {
      var request = new HttpRequest(Handle, number, url, json);
      try {
        http(request);
      } catch (Exception error) {
        request.Fail(error.Message);
      }
    }

    /// <summary>A field holds until it is set again. A button down for less than a tick counts for one.</summary>
    public Record Input => new Record(Native.mw_input(Handle));

    /// <summary>False, with nothing set, until the client has first joined.</summary>
    public bool SetInput<T>(T value) where T : struct, IValue {
      if (!Input.Has(value.Type)) return false;
      value.Write(Input);
      return true;
    }

    /// <summary>Makes Shown a moment in the past, between snapshots. Call it before joining.</summary>
    public void Interpolate(InterpolationOptions options = null) {
      using (var texts = new Utf8()) {
        Native.Interpolation given = (options ?? new InterpolationOptions()).ToNative(texts);
        Native.mw_interpolate(Handle, &given).Require();
      }
    }

    /// <summary>Moves the player's own entity at once. Call it before joining, for each set of components.</summary>
    public void Predict(PredictionOptions options) => Add(new Predictor { Options = options.Copy() }, false);

    /// <summary>
    /// Predicts as one all that <c>choose(entity, own)</c> picks at each snapshot, by default the player's own. Call it
    /// once, after Interpolate. Its step reads and writes the entities in Predicted.
    /// </summary>
    public void PredictGroup(PredictionOptions options, Func<Record, bool, bool> choose = null) =>
      Add(new Predictor { Options = options.Copy(), Choose = choose }, true);

    void Add(Predictor predictor, bool isGroup) {
      Native.Handle client = Handle;
      predictor.Client = this;
      using (var texts = new Utf8()) {
        Native.Prediction given = predictor.Options.ToNative(texts, handle.UserFor(predictor));
        IntPtr choose = predictor.Choose != null ? Callbacks.Choice : IntPtr.Zero;
        (isGroup ? Native.mw_predict_group(client, &given, choose) : Native.mw_predict(client, &given)).Require();
      }
      predictors.Add(predictor);
    }

    /// <summary>The group's entities: those without an owner, and then by player. Valid until the next poll.</summary>
    public ReadOnlySpan<uint> Group {
      get {
        while (true) {
          UIntPtr count;
          fixed (uint* ids = group) Native.mw_get_group(Handle, ids, (UIntPtr)group.Length, &count).Require();
          if ((int)count <= group.Length) return new ReadOnlySpan<uint>(group, 0, (int)count);
          group = new uint[2 * (int)count];
        }
      }
    }

    /// <summary>Predicts that entity. By default, the player's first to arrive with the components.</summary>
    public void Follow(uint entity) => Native.mw_follow(Handle, entity).Require();
  }
}
