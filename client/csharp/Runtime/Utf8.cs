using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Matchwood {
  /// <summary>Native copies of texts, which last until it is disposed.</summary>
  sealed unsafe class Utf8 : IDisposable {
    [ThreadStatic] static byte[] scratch;
    readonly List<IntPtr> blocks = new List<IntPtr>();

    public static string Read(IntPtr text) => Marshal.PtrToStringUTF8(text);

    /// <summary>The bytes are valid until this thread's next call.</summary>
    public static Span<byte> Encode(string text) {
      int most = Encoding.UTF8.GetMaxByteCount(text.Length);
      if (scratch == null || scratch.Length < most) scratch = new byte[2 * most];
      return new Span<byte>(scratch, 0, Encoding.UTF8.GetBytes(text, 0, text.Length, scratch, 0));
    }

    public IntPtr Of(string text) {
      if (text == null) return IntPtr.Zero;
      if (text.IndexOf('\0') >= 0) throw new ArgumentException("The text holds a NUL character.");
      byte[] bytes = Encoding.UTF8.GetBytes(text + '\0');
      IntPtr block = Allocate(bytes.Length);
      Marshal.Copy(bytes, 0, block, bytes.Length);
      return block;
    }

    /// <summary>A list that ends with null.</summary>
    public IntPtr Of(IReadOnlyList<string> texts) {
      if (texts == null) return IntPtr.Zero;
      var list = (IntPtr*)Allocate((texts.Count + 1) * IntPtr.Size);
      for (int index = 0; index < texts.Count; index++)
        list[index] = Of(texts[index] ?? throw new ArgumentException("A name or a value in a list is null."));
      list[texts.Count] = IntPtr.Zero;
      return (IntPtr)list;
    }

    public IntPtr Of(Dictionary<string, string> properties) {
      if (properties == null) return IntPtr.Zero;
      var texts = new List<string>();
      foreach (KeyValuePair<string, string> pair in properties) {
        texts.Add(pair.Key);
        texts.Add(pair.Value);
      }
      return Of(texts);
    }

    public void Dispose() => blocks.ForEach(Marshal.FreeHGlobal);

    IntPtr Allocate(int size) {
      IntPtr block = Marshal.AllocHGlobal(size);
      blocks.Add(block);
      return block;
    }
  }
}
