using System;
using System.Runtime.InteropServices;

namespace Matchwood {
  /// <summary>One way to look at a client's entities.</summary>
  public sealed unsafe class Layer {
    const uint MatchEntity = 1;
    readonly Client client;
    readonly int layer;
    uint[] found = new uint[256];

    internal Layer(Client client, int layer) {
      this.client = client;
      this.layer = layer;
    }

    /// <summary>An entity, which need not be there. The record goes stale at a reset and in another match.</summary>
    public Record this[uint entity] => new Record(Native.mw_entity_record(client.Handle, layer, entity), entity);

    /// <summary>The match-wide state, read like an entity.</summary>
    public Record State => this[MatchEntity];

    /// <summary>The entities that have a T. The ids are valid until the layer's next query.</summary>
    public ReadOnlySpan<uint> Query<T>() where T : struct, IValue {
      Field type = default(T).Type;
      return Query(new ReadOnlySpan<Field>(&type, 1));
    }

    /// <summary>The same for the entities that have all these types; with none, for every entity.</summary>
    public ReadOnlySpan<uint> Query(ReadOnlySpan<Field> having = default(ReadOnlySpan<Field>)) {
      while (true) {
        UIntPtr count;
        fixed (Field* types = &MemoryMarshal.GetReference(having))
        fixed (uint* ids = found)
          Native.mw_query(client.Handle, layer, types, (UIntPtr)having.Length, ids, (UIntPtr)found.Length, &count)
            .Require();
        if ((int)count <= found.Length) return new ReadOnlySpan<uint>(found, 0, (int)count);
        found = new uint[2 * (int)count];
      }
    }

    /// <summary>
    /// Reads one field of each entity into <c>values[index * stride]</c>: one float for a number, and more for a
    /// vector or a quaternion. An entity that lacks it is skipped, which makes the result false.
    /// </summary>
    public bool ReadColumn(Field field, ReadOnlySpan<uint> entities, Span<float> values, int stride = 1) {
      fixed (uint* ids = &MemoryMarshal.GetReference(entities))
      fixed (float* into = &MemoryMarshal.GetReference(values))
        return Native.mw_read_floats(client.Handle, layer, field, ids, (UIntPtr)entities.Length, into,
                                     (UIntPtr)values.Length, (UIntPtr)checked((uint)stride)).Worked();
    }

    public bool ReadColumn(Field field, ReadOnlySpan<uint> entities, Span<long> values) {
      if (values.Length < entities.Length) throw new ArgumentException("It is shorter than entities.", nameof(values));
      fixed (uint* ids = &MemoryMarshal.GetReference(entities))
      fixed (long* into = &MemoryMarshal.GetReference(values))
        return Native.mw_read_integers(client.Handle, layer, field, ids, (UIntPtr)entities.Length, into).Worked();
    }
  }
}
