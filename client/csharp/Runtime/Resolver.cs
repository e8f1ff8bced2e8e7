#if !UNITY_5_3_OR_NEWER
using System;
using System.IO;
using System.Reflection;
using System.Runtime.InteropServices;

namespace Matchwood {
  /// <summary>
  /// Finds the native library for a host that loads assemblies from memory, as Godot does. .NET looks beside an
  /// assembly's file, and such an assembly has none.
  /// </summary>
  static class Resolver {
    // By reflection, since .NET Standard has no NativeLibrary. Nor has Mono, which needs no resolver.
    static readonly Type nativeLibrary =
      Type.GetType("System.Runtime.InteropServices.NativeLibrary, System.Runtime.InteropServices");

    public static void Install() {
      MethodInfo install = nativeLibrary?.GetMethod("SetDllImportResolver");
      if (install == null) return;
      Func<string, Assembly, DllImportSearchPath?, IntPtr> resolve = Resolve;
      Delegate resolver = Delegate.CreateDelegate(install.GetParameters()[1].ParameterType, resolve.Method);
      try {
        install.Invoke(null, new object[] { typeof(Resolver).Assembly, resolver });
      } catch (TargetInvocationException error) when (error.InnerException is InvalidOperationException) {
        // The game has given this assembly a resolver of its own.
      }
    }

    /// <summary>Zero leaves the search to .NET. A file that does not load throws, with the system's reason.</summary>
    static IntPtr Resolve(string name, Assembly assembly, DllImportSearchPath? searchPath) {
      string file = RuntimeInformation.IsOSPlatform(OSPlatform.Windows) ? name + ".dll"
                    : RuntimeInformation.IsOSPlatform(OSPlatform.OSX)   ? "lib" + name + ".dylib"
                                                                        : "lib" + name + ".so";
      string path = Path.Combine(AppContext.BaseDirectory, file);
      if (name != Native.Library || !Path.IsPathRooted(path) || !File.Exists(path)) return IntPtr.Zero;
      MethodInfo load = nativeLibrary.GetMethod("Load", new[] { typeof(string) });
      return ((Func<string, IntPtr>)Delegate.CreateDelegate(typeof(Func<string, IntPtr>), load))(path);
    }
  }
}
#endif
