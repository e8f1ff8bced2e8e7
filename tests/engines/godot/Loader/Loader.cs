// Loader GAME.dll CASE URL: runs a case of Play.cs as Godot's editor runs a game. It loads each assembly from memory,
// points AppContext.BaseDirectory at the game, and unloads it all afterwards. With OWN_LIBRARY, the path of a
// native library, it first sets a resolver as a game might.
using System;
using System.IO;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

sealed class FromMemory : AssemblyLoadContext {
  readonly AssemblyDependencyResolver files;

  public FromMemory(string game) : base(isCollectible: true) { files = new AssemblyDependencyResolver(game); }

  protected override Assembly Load(AssemblyName name) =>
    files.ResolveAssemblyToPath(name) is string path ? LoadFromStream(new MemoryStream(File.ReadAllBytes(path))) : null;

  protected override IntPtr LoadUnmanagedDll(string name) =>
    files.ResolveUnmanagedDllToPath(name) is string path ? LoadUnmanagedDllFromPath(path) : IntPtr.Zero;
}

static class Loader {
  [MethodImpl(MethodImplOptions.NoInlining)]
  static WeakReference PlayAndUnload(string game, string[] args) {
    AppDomain.CurrentDomain.SetData("APP_CONTEXT_BASE_DIRECTORY", Path.GetDirectoryName(game) + "/");
    var context = new FromMemory(game);
    if (Environment.GetEnvironmentVariable("OWN_LIBRARY") is string own) {
      NativeLibrary.SetDllImportResolver(context.LoadFromAssemblyName(new AssemblyName("Matchwood.Client")),
                                         (name, assembly, search) => NativeLibrary.Load(own));
    }
    context.LoadFromAssemblyName(new AssemblyName("Game")).GetType("Play")
      .GetMethod("Main", BindingFlags.Static | BindingFlags.NonPublic).Invoke(null, new object[] { args });
    context.Unload();
    return new WeakReference(context, trackResurrection: true);
  }

  static int Main(string[] args) {
    try {
      WeakReference context = PlayAndUnload(args[0], args[1..]);
      for (int round = 0; context.IsAlive; round++) {
        if (round == 100) throw new Exception("The game's assemblies did not unload.");
        GC.Collect();
        GC.WaitForPendingFinalizers();
      }
      return 0;
    } catch (Exception error) {
      Console.WriteLine(error);
      return 1;
    }
  }
}
