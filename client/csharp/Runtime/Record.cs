using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Matchwood {
  /// <summary>A type, such as "position", or a field in it: "position.x", "bag.slots[].count". Make it once.</summary>
  [StructLayout(LayoutKind.Sequential)]
  public struct Field : IEquatable<Field> {
    readonly uint id;

    public Field(string path) {
      using (var texts = new Utf8()) id = Native.mw_field_named(texts.Of(path)).id;
      if (id == 0) throw Status.BadArgument.Error();
    }

    public bool Equals(Field other) => id == other.id;
    public override bool Equals(object other) => other is Field && Equals((Field)other);
    public override int GetHashCode() => (int)id;
    public static bool operator ==(Field left, Field right) => left.id == right.id;
    public static bool operator !=(Field left, Field right) => left.id != right.id;
  }

  /// <summary>A component, input or message as a struct. matchwood-types writes these.</summary>
  public interface IValue {
    Field Type { get; }
    void Read(Record from);
    void Write(Record to);
  }

  /// <summary>
  /// Whatever holds fields: an entity, the input, a message, or an item. Reading what is not there throws.
  /// </summary>
  public unsafe partial struct Record {
    static readonly Field OwnerField = new Field("owner.player");
    internal readonly Native.Record Handle;

    internal Record(Native.Record handle, uint entity = 0) {
      Handle = handle;
      Id = entity;
    }

    /// <summary>The entity's, or 0 if it is none.</summary>
    public uint Id { get; }
    /// <summary>The entity's player, or 0.</summary>
    public uint Owner => Has(OwnerField) ? (uint)Integer(OwnerField) : 0;

    /// <summary>The entity's parent, or 0 unless it has one in the same layer.</summary>
    public uint Parent {
      get {
        uint parent;
        Native.mw_get_parent(Handle, &parent).Require();
        return parent;
      }
    }

    /// <summary>Copies the ids of as many of the entity's children as fit, and gives how many it has.</summary>
    public int Children(Span<uint> ids) {
      UIntPtr count;
      fixed (uint* into = &MemoryMarshal.GetReference(ids))
        Native.mw_get_children(Handle, into, (UIntPtr)ids.Length, &count).Require();
      return (int)count;
    }

    public bool Has(Field field) => Native.mw_has(Handle, field).Worked();
    public bool Has<T>() where T : struct, IValue => Has(default(T).Type);

    public T Get<T>() where T : struct, IValue {
      var value = default(T);
      Native.mw_has(Handle, value.Type).Require();
      value.Read(this);
      return value;
    }

    /// <summary>Reads over a value, keeping its lists and its unchanged strings. False if it is not there.</summary>
    public bool TryRead<T>(ref T value) where T : struct, IValue {
      if (!Has(value.Type)) return false;
      value.Read(this);
      return true;
    }

    public void Set<T>(T value) where T : struct, IValue => value.Write(this);

    /// <summary>Any boolean, integer, float or angle.</summary>
    public double Number(Field field) {
      double value;
      Native.mw_get_number(Handle, field, &value).Require();
      return value;
    }

    /// <summary>A boolean, an integer, an enum or an entity's id, exactly.</summary>
    public long Integer(Field field) {
      long value;
      Native.mw_get_integer(Handle, field, &value).Require();
      return value;
    }

    /// <summary>
    /// A string, an enum's label or a variant's alternative. If that equals <paramref name="known"/>, none is allocated.
    /// </summary>
    public string Text(Field field, string known = null) {
      byte* text;
      UIntPtr size;
      Native.mw_get_text(Handle, field, &text, &size).Require();
      bool same = known != null && Utf8.Encode(known).SequenceEqual(new ReadOnlySpan<byte>(text, (int)size));
      return same ? known : Encoding.UTF8.GetString(text, (int)size);
    }

    public void Quaternion(Field field, out float x, out float y, out float z, out float w) {
      float* value = stackalloc float[4];
      Native.mw_get_quaternion(Handle, field, value).Require();
      x = value[0];
      y = value[1];
      z = value[2];
      w = value[3];
    }

    // A number out of range is clamped. A string or list that is too long throws. Before the client has first
    // joined, setting the input does nothing.

    public void SetNumber(Field field, double value) => Stored(Native.mw_set_number(Handle, field, value));
    public void SetInteger(Field field, long value) => Stored(Native.mw_set_integer(Handle, field, value));
    public void SetCount(Field list, int count) =>
      StoredWhole(Native.mw_set_count(Handle, list, (UIntPtr)checked((uint)count)));

    public void SetText(Field field, string text) {
      Span<byte> bytes = Utf8.Encode(text ?? "");
      fixed (byte* start = &MemoryMarshal.GetReference(bytes))
        StoredWhole(Native.mw_set_text(Handle, field, start, (UIntPtr)bytes.Length));
    }

    public void SetQuaternion(Field field, float x, float y, float z, float w) {
      float* value = stackalloc float[4];
      value[0] = x;
      value[1] = y;
      value[2] = z;
      value[3] = w;
      Stored(Native.mw_set_quaternion(Handle, field, value));
    }

    static void Stored(Status status) {
      if (status != Status.Repaired) StoredWhole(status);
    }

    static void StoredWhole(Status status) {
      if (status != Status.Unavailable) status.Require();
    }
  }
}
