// Play.exe CASE URL: one case of the C# package, with the structs that matchwood-types wrote.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Net;
using System.Runtime.CompilerServices;
using System.Threading;
using ArenaGame;
using KindsGame;
using Matchwood;

static class Play {
  static void Expect(bool truth, object detail = null, [CallerLineNumber] int line = 0) {
    if (!truth) throw new Exception($"Play.cs:{line} failed. {detail}");
  }

  static void Throws<T>(Action action, string words, [CallerLineNumber] int line = 0) where T : Exception {
    string message = "nothing was thrown";
    try {
      action();
    } catch (T error) {
      message = error.Message;
    }
    Expect(message.Contains(words), message, line);
  }

  static void PollUntil(this Client client, Func<bool> done, [CallerLineNumber] int line = 0) {
    for (Stopwatch watch = Stopwatch.StartNew(); !done(); Thread.Sleep(5)) {
      Expect(watch.Elapsed.TotalSeconds < 30, "It timed out.", line);
      client.Poll();
    }
  }

  static Record JoinKinds(this Client client) {
    client.Join(new JoinOptions { Match = "kinds", Private = true });
    client.PollUntil(() => client.Replica.Query<Runner>().Length == 1);
    return client.Replica[client.Replica.Query<Runner>().ToArray()[0]];
  }

  // The same as the server's movePilots.
  static void Fly(PredictionStep step) {
    var input = step.Input.Get<ArenaGame.Input>();
    var at = step.State.Get<Position>();
    if (input.Stop) return;
    at.X = Math.Clamp(at.X + MathF.Cos(input.Heading) * 10 * step.Delta, 0, 200);
    at.Y = Math.Clamp(at.Y + MathF.Sin(input.Heading) * 10 * step.Delta, 0, 200);
    step.State.Set(at);
  }

  static float Distance(Position one, Position other) => Math.Abs(one.X - other.X) + Math.Abs(one.Y - other.Y);

  static void Arena(string url) {
    using (var client = new Client(url)) {
      var states = new List<ClientState>();
      var present = new HashSet<uint>();
      client.StateChanged += states.Add;
      client.Spawned += entity => Expect(present.Add(entity.Id), "It spawned twice.");
      client.Despawned += (entity, reason) => Expect(present.Remove(entity.Id) && entity.Has<Position>());
      client.SetLink(delayMs: 50);

      client.Interpolate();
      client.Predict(new PredictionOptions { Components = new[] { "position" }, Step = Fly });
      client.Join(new JoinOptions { Match = "arena", Name = "Zoë" });

      client.PollUntil(() => client.Info.Predicted != 0 && client.Info.Synced);
      ClientInfo before = client.Info;
      Expect(client.Pace == 1);
      Record own = client.Replica[before.Predicted], predicted = client.Predicted[before.Predicted];
      Expect(own.Owner == before.Player && client.Replica.Query<Drone>().Length == 48);

      // Towards the middle, where there is room.
      var start = own.Get<Position>();
      client.SetInput(new ArenaGame.Input { Heading = MathF.Atan2(100 - start.Y, 100 - start.X) });
      client.PollUntil(() => Distance(predicted.Get<Position>(), own.Get<Position>()) > 0.9);
      client.PollUntil(() => client.Info.Predictions > 4 * client.Info.Corrections + 30);
      Console.WriteLine($"{client.Info.Corrections} corrections in {client.Info.Predictions} snapshots");

      client.SetInput(new ArenaGame.Input { Stop = true, Aim = MathF.PI });
      client.SetLink(loss: 1);
      client.PollUntil(() => client.State == ClientState.Resuming);
      client.SetLink();
      client.PollUntil(() => client.Info.Resumes > before.Resumes && client.Info.Synced && client.Info.Predicted != 0);
      Expect(string.Join(" ", states).StartsWith("Joining Playing Resuming Playing"), string.Join(" ", states));
      Expect(client.GetSession().Resumed && client.Info.Player == before.Player && client.Info.Predicted == own.Id);
      // The record, and the input that was held, outlast the cut.
      client.PollUntil(() => own.Get<Pilot>().Aim == MathF.PI &&
                             Distance(predicted.Get<Position>(), own.Get<Position>()) < 0.011);
      Expect(present.SetEquals(client.Replica.Query().ToArray()) && client.Info.Desyncs == 0);

      string name = null;
      client.Ask(new Names(), (NamesReply reply, Failure failure) => name = reply.Players[0].Name);
      client.PollUntil(() => name == "Zoë");
      Console.WriteLine($"resumed as player {client.Info.Player}, with {present.Count} entities");
    }
  }

  static void Allocations(string url) {
    using (var client = new Client(url)) {
      int events = 0;
      float sum = 0;
      var points = new float[2 * 256];
      client.Appeared += entity => events++;
      client.Changed += (entity, type) => events += type == Position.Fields.Type ? 1 : 0;
      client.Interpolate();
      client.Predict(new PredictionOptions { Components = new[] { "position" }, Step = Fly });
      client.Join(new JoinOptions { Match = "arena", Private = true });
      client.PollUntil(() => client.Info.Predicted != 0);

      Action frame = () => {
        client.SetInput(new ArenaGame.Input { Heading = sum % 6 });
        client.Poll();
        ReadOnlySpan<uint> ids = client.Shown.Query<Position>();
        client.Shown.ReadColumn(Position.Fields.X, ids, points, stride: 2);
        client.Shown.ReadColumn(Position.Fields.Y, ids, points.AsSpan(1), stride: 2);
        var pilot = default(Pilot);
        if (client.Shown[client.Info.Predicted].TryRead(ref pilot)) sum += points[1] + pilot.Health;
        Thread.Sleep(5);
      };
      while (sum == 0 || events < 200) frame();
      ExpectNoAllocations(frame, () => events > 1500);
    }
    Console.WriteLine("0 B");
  }

  static void ExpectNoAllocations(Action frame, Func<bool> done) {
    long start = GC.GetAllocatedBytesForCurrentThread();
    while (!done()) frame();
    long end = GC.GetAllocatedBytesForCurrentThread();
    GC.KeepAlive(new byte[16]);
    Expect(GC.GetAllocatedBytesForCurrentThread() > end, "This runtime does not count allocations.");
    Expect(end == start, $"Frames allocated {end - start} B.");
  }

  static void Values(string url) {
    using (var client = new Client(url)) {
      Failure failed = null;
      client.Ask(new Echo(), (EchoReply reply, Failure failure) => failed = failure);
      Expect(failed.Code == "unavailable" && !client.Send(new Order()) && !client.SetInput(new KindsGame.Input()));
      Record own = client.JoinKinds();
      Expect(client.Replica.State.Get<Weather>().Wind == 7 && own.Get<Runner>().X.GetType() == typeof(double));

      var pose = own.Get<Pose>();
      int reads = 0;
      Action reread = () => reads += own.TryRead(ref pose) ? 1 : 0;
      reread();
      ExpectNoAllocations(reread, () => reads > 10);
      Expect(pose.At.Z == 3 && pose.Turn.Y == 1 && pose.Label == "runner");

      EchoReply? answer = null;
      var slots = new List<EchoSlotsItem> {
        new EchoSlotsItem(), new EchoSlotsItem { Item = "日\0本", Counts = new List<int> { 4, -5 } },
      };
      client.Ask(new Echo {
        Flag = true, Big = long.MinValue, Huge = ulong.MaxValue, ExactLy = 0.1, Mood = EchoMood.Bold, Friend = own.Id,
        Turn = { Z = 1 }, Pair = new List<float> { 1.5f, 2.5f }, Slots = slots,
      }, (EchoReply reply, Failure failure) => answer = reply);
      client.PollUntil(() => answer != null);
      EchoReply got = answer.Value;
      Expect(got.Flag && got.Big == long.MinValue && got.Huge == ulong.MaxValue && got.ExactLy == 0.1);
      Expect(got.Mood == EchoReplyMood.Bold && got.Friend == own.Id && got.Turn.Z == 1 && got.Pair[1] == 2.5f);
      Expect(got.Slots[0].Counts.Count == 0 && got.Slots[1].Item == "日\0本" && got.Slots[1].Counts[1] == -5);

      client.Ask(new Echo { Level = -1 }, (EchoReply reply, Failure failure) => failed = failure);
      client.PollUntil(() => failed.ToString() == "refused: too low");
      Throws<MatchwoodException>(() => client.Send(new Order { What = new string('x', 17) }), "too long");
      Throws<MatchwoodException>(() => own.Get<KindsGame.Shot>(), "\"shot\" is not there");

      client.OnMessage((Order order) => { throw new InvalidOperationException(order.What); });
      string heard = null;
      client.OnMessage((Order order) => heard = order.What);
      client.Send(new Order { What = "thrown" });
      Throws<InvalidOperationException>(() => client.PollUntil(() => false), "thrown");
      Expect(heard == "thrown", "A listener that threw stopped the next.");
      client.Poll();

      client.Dispose();
      Throws<ObjectDisposedException>(client.Poll, "Client");
      Throws<MatchwoodException>(() => own.Has<Pose>(), "destroyed");
    }
  }

  static void Messages(string url) {
    string secret;
    using (var client = new Client(url)) {
      var heard = new List<string>();
      client.Interpolate();
      client.OnMessage((Hit hit) => heard.Add($"hit {client.Replica[hit.Shot].Get<KindsGame.Shot>().Key}"));
      client.OnMessageShown((Hit hit) => heard.Add($"shown {client.Replica[hit.Shot].Get<KindsGame.Shot>().Key}"));
      client.OnMessage((Order order) => heard.Add(order.What));
      client.JoinKinds();
      client.Send(new Order { What = "flash" });
      client.PollUntil(() => heard.Count == 2);

      client.SetLink(loss: 1);
      Expect(client.Send(new Order { What = "lost" }));
      client.PollUntil(() => client.State == ClientState.Resuming);
      Expect(client.Send(new Order { What = "waited" }));
      client.SetLink();
      client.PollUntil(() => heard.Count == 4);
      Expect(string.Join(", ", heard) == "hit 77, shown 77, lost, waited", string.Join(", ", heard));
      Expect(!client.GetSession().MissedMessages);
      secret = client.GetSession().Resume;
      client.Disconnect();
    }
    using (var client = new Client(url)) {
      client.Join(new JoinOptions { Resume = secret });
      client.PollUntil(() => client.State == ClientState.Playing);
      Expect(client.GetSession().MissedMessages);
    }
  }

  static void Post(HttpRequest request) => ThreadPool.QueueUserWorkItem(state => {
    using (var web = new WebClient { Proxy = null, Headers = { ["Content-Type"] = "application/json" } })
      request.Respond(200, web.UploadString(request.Url, request.Json));
  });

  static void Http(string url) {
    var options = new ClientOptions { Url = url, Http = request => { throw new Exception("no network"); } };
    using (var client = new Client(options)) {
      client.Join(new JoinOptions { Match = "kinds" });
      client.PollUntil(() => client.State == ClientState.Ended);
      Expect(client.GetSession().EndMessage.EndsWith("no network"));
    }
    using (var client = new Client(new ClientOptions { Url = url, Http = Post })) client.JoinKinds();
  }

  // The match has room for each next join only if the seat of the one before is freed.
  static void Cancels(string url) {
    using (var rival = new Client(url))
    using (var client = new Client(url)) {
      rival.JoinKinds();
      var options = new JoinOptions { Code = rival.GetSession().Code };
      for (int frames = 0; frames < 8; frames++) {
        client.Join(options);
        for (int frame = 0; frame < frames; frame++, Thread.Sleep(5)) client.Poll();
        client.Leave();
        client.Join(options);
        client.PollUntil(() => client.State != ClientState.Joining);
        Expect(client.State == ClientState.Playing, client.GetSession().EndMessage);
        rival.Poll();
      }
    }
  }

  static void Collections(string url) {
    using (var client = new Client(url)) {
      var heard = new List<string>();
      client.OnItem(Hoard.Fields.Counts, change => heard.Add(
        $"{change.Event} {change.Item.Text(Hoard.Fields.CountsKey)} {change.Item.Integer(Hoard.Fields.CountsValue)}" +
        (change.Event == ItemEvent.Changed ? $" was {change.Previous.Integer(Hoard.Fields.CountsValue)}" : "")));
      Record own = client.JoinKinds();
      var burn = new StashMarksValue { Kind = StashMarksValueKind.Burn };
      burn.Burn.Ticks = new List<int> { 4, 5 };
      var stash = new Stash {
        Stacks = new List<StashStacksItem> { new StashStacksItem { Engraving = "" }, new StashStacksItem() },
        Counts = new Dictionary<string, int> { ["wood"] = 3, ["iron"] = -4 },
        Routes = new Dictionary<long, List<int>> { [-5000000000] = new List<int> { 7 } },
        Marks = new Dictionary<StashMarksKey, StashMarksValue> { [new StashMarksKey { X = 2 }] = burn },
        Names = new HashSet<string> { "Zoë", "Ann" },
        Camp = new StashCamp { Y = 2.5f },
        Effect = new StashEffect { Kind = StashEffectKind.Curse, Curse = "hex" },
        Blob = new byte[] { 0, 255 },
        Tiles = new StashTiles { Width = 2, Height = 1, Cells = new List<int> { 8, 9 } },
      };
      Expect(client.Send(stash));
      client.PollUntil(own.Has<Hoard>);
      var hoard = own.Get<Hoard>();
      Expect(hoard.Stacks[0].Engraving == "" && hoard.Stacks[1].Engraving == null);
      Expect(hoard.Counts.Count == 2 && hoard.Counts["iron"] == -4 && hoard.Routes[-5000000000][0] == 7);
      Expect(hoard.Marks[new HoardMarksKey { X = 2 }].Burn.Ticks[1] == 5 && hoard.Names.SetEquals(stash.Names));
      Expect(hoard.Camp.Value.Y == 2.5f && hoard.Seal == null && hoard.Blob[1] == 255 && hoard.Tiles.Cells[1] == 9);
      Expect(hoard.Effect.Kind == HoardEffectKind.Curse && hoard.Effect.Curse == "hex");
      Record found;
      Expect(own.TryFind(Hoard.Fields.Counts, "wood", out found) && found.Integer(Hoard.Fields.CountsValue) == 3);
      Expect(!own.TryFind(Hoard.Fields.Routes, 1, out found));
      var cells = new float[1];
      Expect(own.ReadItems(HoardTiles.Fields.Cells, new Span<float>(cells)) == 2 && cells[0] == 8);

      Expect(client.Send(new Stash { Counts = new Dictionary<string, int> { ["wood"] = 5 } }));
      client.PollUntil(() => heard.Count == 4);
      string all = string.Join(", ", heard);
      Expect(all == "Added iron -4, Added wood 3, Removed iron -4, Changed wood 5 was 3", all);
      Expect(own.TryRead(ref hoard) && hoard.Counts.Count == 1 && hoard.Camp == null && hoard.Blob.Length == 0);
      Expect(hoard.Effect.Kind == HoardEffectKind.None);
      Throws<MatchwoodException>(() => client.Send(new Stash { Blob = new byte[5001] }), "too long");

      var children = new uint[1];
      client.Send(new Order { What = "child" });
      client.PollUntil(() => own.Children(new Span<uint>(children)) == 1);
      Expect(client.Replica[children[0]].Parent == own.Id && own.Parent == 0);
    }
  }

  static void Group(string url) {
    using (var client = new Client(url)) {
      uint ferry = 0, walker = 0;
      Action<PredictionStep> sail = step => {
        if (client.Group.Length < 2) return;
        ferry = client.Group[0];
        walker = client.Group[1];
        double angle = step.Tick / 600.0 % (2 * Math.PI);
        var hull = client.Predicted[ferry].Get<HarbourGame.Body>();
        hull.At.X = (float)(50 * (1 - Math.Cos(angle)));
        hull.At.Z = (float)(50 * Math.Sin(angle));
        hull.Yaw = (float)angle;
        client.Predicted[ferry].Set(hull);
        step.Carry();
        Expect(step.InputOf(ferry).Get<HarbourGame.Input>().Dx == 0 && step.PoseOf(ferry).Value.X == hull.At.X);
        Expect(step.Attach(walker, ferry) && !step.Attach(walker, walker, new StagePose { Y = 1 }));
      };
      client.Interpolate();
      client.PredictGroup(new PredictionOptions { Components = new[] { "body" }, Step = sail },
                          (entity, own) => own || entity.Has<HarbourGame.Ferry>());
      client.Join(new JoinOptions { Match = "crossing", Private = true });
      client.PollUntil(() => walker != 0 && client.Info.Predictions > 2 * client.Info.Corrections + 30);
      Record rider = client.Shown[walker];
      client.PollUntil(() => rider.Has<HarbourGame.Body>() && rider.Get<HarbourGame.Attachment>().Base == ferry);
      client.PollUntil(() => {
        var offset = rider.Get<HarbourGame.Attachment>().At;
        var at = rider.Get<HarbourGame.Body>().At;
        var deck = client.Shown[ferry].Get<HarbourGame.Body>().At;
        double apart = Math.Sqrt(Math.Pow(at.X - deck.X, 2) + Math.Pow(at.Z - deck.Z, 2));
        return Math.Abs(apart - Math.Sqrt(offset.X * offset.X + offset.Z * offset.Z)) < 0.001;
      });
    }
  }

  static void Forgotten(string url) {
    Record own = default(Record);
    // On a thread that ends, so that no stack still points to the client.
    var thread = new Thread(() => {
      var client = new Client(url);
      client.MoveFailed += failure => client.Leave();
      own = client.JoinKinds();
    });
    thread.Start();
    thread.Join();
    Throws<MatchwoodException>(() => {
      for (int round = 0; round < 100 && own.Has<Runner>(); round++, Thread.Sleep(10)) {
        GC.Collect();
        GC.WaitForPendingFinalizers();
      }
    }, "destroyed");
  }

  static void Main(string[] args) {
    var cases = new Dictionary<string, Action<string>> {
      ["arena"] = Arena, ["allocations"] = Allocations, ["values"] = Values, ["http"] = Http, ["forgotten"] = Forgotten,
      ["cancels"] = Cancels, ["group"] = Group,
      ["messages"] = Messages, ["collections"] = Collections,
    };
    cases[args[0]](args[1]);
  }
}
