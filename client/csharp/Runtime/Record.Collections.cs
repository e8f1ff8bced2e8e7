// A record's lists, sets, maps, optionals and blobs.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Matchwood {
  public enum ItemEvent { Added, Removed, Changed }

  /// <summary>What one item of a collection did. Its records are valid until the listener returns.</summary>
  public struct ItemChange {
    public ItemEvent Event;
    public uint Entity;
    public int Index;
    /// <summary>For Removed, as it was. A map's has "[].key" and "[].value".</summary>
    public Record Item;

    /// <summary>The item as it was before Changed.</summary>
    public unsafe Record Previous {
      get {
        Native.Record previous;
        Native.mw_previous_item(Item.Handle, &previous).Require();
        return new Record(previous);
      }
    }
  }

  public unsafe partial struct Record {
    /// <summary>The number of items in a collection or an optional, or of bytes in a blob.</summary>
    public int Count(Field list) {
      UIntPtr count;
      Native.mw_get_count(Handle, list, &count).Require();
      return (int)count;
    }

    public Record Item(Field list, int index) {
      Native.Record item;
      Native.mw_item(Handle, list, (UIntPtr)checked((uint)index), &item).Require();
      return new Record(item);
    }

    /// <summary>Gives <paramref name="items"/>, or a new list if that is null, the length of a field.</summary>
    public List<T> Fit<T>(Field list, List<T> items) {
      int count = Count(list);
      items = items ?? new List<T>(count);
      if (items.Count > count) items.RemoveRange(count, items.Count - count);
      while (items.Count < count) items.Add(default(T));
      return items;
    }

    /// <summary>The item with that string or label as its key, in a set or map that came from the server.</summary>
    public bool TryFind(Field keyed, string key, out Record item) {
      Native.Record found = default(Native.Record);
      Span<byte> bytes = Utf8.Encode(key);
      bool worked;
      fixed (byte* start = &MemoryMarshal.GetReference(bytes))
        worked = Native.mw_find_text(Handle, keyed, start, (UIntPtr)bytes.Length, &found).Worked();
      item = new Record(found);
      return worked;
    }

    public bool TryFind(Field keyed, long key, out Record item) {
      Native.Record found = default(Native.Record);
      bool worked = Native.mw_find_integer(Handle, keyed, key, &found).Worked();
      item = new Record(found);
      return worked;
    }

    // Each of these copies as much of a field as fits, and gives the whole's length.

    public int ReadBytes(Field blob, Span<byte> bytes) {
      UIntPtr size;
      fixed (byte* into = &MemoryMarshal.GetReference(bytes))
        Native.mw_get_bytes(Handle, blob, into, (UIntPtr)bytes.Length, &size).Require();
      return (int)size;
    }

    /// <summary>Numbers, or the axes of vectors or quaternions.</summary>
    public int ReadItems(Field list, Span<float> values) {
      UIntPtr count;
      fixed (float* into = &MemoryMarshal.GetReference(values))
        Native.mw_get_floats(Handle, list, into, (UIntPtr)values.Length, &count).Require();
      return (int)count;
    }

    public int ReadItems(Field list, Span<long> values) {
      UIntPtr count;
      fixed (long* into = &MemoryMarshal.GetReference(values))
        Native.mw_get_integers(Handle, list, into, (UIntPtr)values.Length, &count).Require();
      return (int)count;
    }

    [ThreadStatic] static long[] integers;

    /// <summary>All of a list of integers. They are valid until this thread's next call.</summary>
    public Span<long> Integers(Field list) {
      int count = ReadItems(list, new Span<long>(integers));
      if (count > (integers?.Length ?? 0)) ReadItems(list, new Span<long>(integers = new long[count]));
      return new Span<long>(integers, 0, count);
    }

    /// <summary>A blob, in <paramref name="known"/> if that has its length.</summary>
    public byte[] Bytes(Field blob, byte[] known = null) {
      int size = Count(blob);
      byte[] bytes = known != null && known.Length == size ? known : new byte[size];
      ReadBytes(blob, new Span<byte>(bytes));
      return bytes;
    }

    /// <summary>One that is too long throws.</summary>
    public void SetBytes(Field blob, ReadOnlySpan<byte> bytes) {
      fixed (byte* start = &MemoryMarshal.GetReference(bytes))
        StoredWhole(Native.mw_set_bytes(Handle, blob, start, (UIntPtr)bytes.Length));
    }
  }
}
