// The ways from the native library into C#. Each is a static method, as ahead-of-time compilers need, and lets no
// exception into C.
using System;
using System.Runtime.InteropServices;

namespace Matchwood {
  /// <summary>Mono and IL2CPP know it by its name.</summary>
  [AttributeUsage(AttributeTargets.Method)]
  sealed class MonoPInvokeCallbackAttribute : Attribute {
    public MonoPInvokeCallbackAttribute(Type type) {}
  }

  sealed class Predictor {
    public Client Client;
    public PredictionOptions Options;
    public Func<Record, bool, bool> Choose;
  }

  static unsafe class Callbacks {
    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    delegate void PointerCallback(IntPtr user, IntPtr argument);
    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    delegate void PostCallback(IntPtr user, uint request, IntPtr url, IntPtr json);
    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    delegate void SaveCallback(IntPtr user, int slot);
    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    delegate void RestoreCallback(IntPtr user, int slot, IntPtr state);
    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    delegate byte ChoiceCallback(IntPtr user, uint entity, byte own);

    // The pointers are valid only while these live.
    static readonly PointerCallback onEvent = OnEvent, onStep = OnStep;
    static readonly PostCallback onPost = OnPost;
    static readonly SaveCallback onSave = OnSave;
    static readonly RestoreCallback onRestore = OnRestore;
    static readonly ChoiceCallback onChoice = OnChoice;

    public static readonly IntPtr Event = Marshal.GetFunctionPointerForDelegate(onEvent);
    public static readonly IntPtr Step = Marshal.GetFunctionPointerForDelegate(onStep);
    public static readonly IntPtr Post = Marshal.GetFunctionPointerForDelegate(onPost);
    public static readonly IntPtr Save = Marshal.GetFunctionPointerForDelegate(onSave);
    public static readonly IntPtr Restore = Marshal.GetFunctionPointerForDelegate(onRestore);
    public static readonly IntPtr Choice = Marshal.GetFunctionPointerForDelegate(onChoice);

    static object TargetOf(IntPtr user) => GCHandle.FromIntPtr(user).Target;

    [MonoPInvokeCallback(typeof(PointerCallback))]
    static void OnEvent(IntPtr user, IntPtr happened) {
      var client = (Client)TargetOf(user);
      try {
        client.Dispatch(ref *(Native.Event*)happened);
      } catch (Exception error) {
        client.Caught(error);
      }
    }

    [MonoPInvokeCallback(typeof(PostCallback))]
    static void OnPost(IntPtr user, uint request, IntPtr url, IntPtr json) {
      var client = (Client)TargetOf(user);
      try {
        client.Post(request, Utf8.Read(url), Utf8.Read(json));
      } catch (Exception error) {
        client.Caught(error);
      }
    }

    [MonoPInvokeCallback(typeof(PointerCallback))]
    static void OnStep(IntPtr user, IntPtr step) {
      var predictor = (Predictor)TargetOf(user);
      try {
        predictor.Options.Step(new PredictionStep(*(Native.Step*)step));
      } catch (Exception error) {
        predictor.Client.Caught(error);
      }
    }

    [MonoPInvokeCallback(typeof(ChoiceCallback))]
    static byte OnChoice(IntPtr user, uint entity, byte own) {
      var predictor = (Predictor)TargetOf(user);
      try {
        return predictor.Choose(predictor.Client.Replica[entity], own != 0) ? (byte)1 : (byte)0;
      } catch (Exception error) {
        predictor.Client.Caught(error);
        return own;
      }
    }

    [MonoPInvokeCallback(typeof(SaveCallback))]
    static void OnSave(IntPtr user, int slot) {
      var predictor = (Predictor)TargetOf(user);
      try {
        predictor.Options.Save(slot);
      } catch (Exception error) {
        predictor.Client.Caught(error);
      }
    }

    [MonoPInvokeCallback(typeof(RestoreCallback))]
    static void OnRestore(IntPtr user, int slot, IntPtr state) {
      var predictor = (Predictor)TargetOf(user);
      try {
        predictor.Options.Restore(slot >= 0 ? slot : (int?)null, new Record(*(Native.Record*)state));
      } catch (Exception error) {
        predictor.Client.Caught(error);
      }
    }
  }
}
