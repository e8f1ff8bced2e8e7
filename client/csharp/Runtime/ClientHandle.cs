using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Matchwood {
  /// <summary>Destroys a native client exactly once, even one that the game forgot.</summary>
  sealed unsafe class ClientHandle : SafeHandle {
    readonly List<GCHandle> users = new List<GCHandle>();

    public ClientHandle() : base(IntPtr.Zero, true) {}

    public override bool IsInvalid => handle == IntPtr.Zero;

    public Native.Handle Value => IsClosed ? throw new ObjectDisposedException(nameof(Client)) : Id;

    Native.Handle Id => new Native.Handle { Id = unchecked((uint)handle.ToInt32()) };

    public void Create(Native.Options options) {
      Native.Handle made;
      Native.mw_create(&options, &made).Require();
      Native.mw_watch_changes(made, false).Require();
      SetHandle(new IntPtr(unchecked((int)made.Id)));
    }

    /// <summary>A callback's way to an object. It is weak, so that a forgotten client can be collected.</summary>
    public IntPtr UserFor(object target) {
      GCHandle user = GCHandle.Alloc(target, GCHandleType.Weak);
      users.Add(user);
      return GCHandle.ToIntPtr(user);
    }

    protected override bool ReleaseHandle() {
      Status status = Native.mw_destroy(Id);
      foreach (GCHandle user in users) user.Free();
      return status == Status.Ok;
    }
  }
}
