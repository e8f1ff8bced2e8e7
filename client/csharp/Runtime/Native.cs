// matchwood/client.h, as C# sees it. Every type is blittable, so a call copies and allocates nothing.
using System;
using System.Runtime.InteropServices;

namespace Matchwood {
  static unsafe class Native {
    public const uint InterfaceVersion = 2;
#if MATCHWOOD_LINKED || ((UNITY_IOS || UNITY_TVOS || UNITY_VISIONOS) && !UNITY_EDITOR)
    public const string Library = "__Internal";  // linked into the program
#else
    public const string Library = "matchwood_c";
#endif
    const CallingConvention C = CallingConvention.Cdecl;

#if !UNITY_5_3_OR_NEWER
    static Native() => Resolver.Install();
#endif

    [StructLayout(LayoutKind.Sequential)]
    public struct Handle {
      public uint Id;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Record {
      public Handle Client;
      public uint A, B, C, D, E;
    }

    public enum EventKind {
      State, Joined, MatchState, MoveFailed, Synced, Spawn, Change, Despawn, Show, Hide, Message, Answer, Refused,
      Correction, Settled, ShowMessage, Item,
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Event {
      public long Number;
      public double Distance;
      public EventKind Kind;
      public int Detail;
      public uint Entity, Request;
      public Record Record;
      public Field Type;
      public IntPtr Name, Error, Text;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Options {
      public IntPtr Url, CaFile, OnEvent, HttpPost, User;
      public Flag WebSocket, NoAutoResume;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct JoinOptions {
      public IntPtr Match, MatchId, Code, Party, Resume, Name, Credentials, Options, Profile;
      public JoinMode Mode;
      public uint PartySize;
      public Flag Private, Spectate;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Session {
      public IntPtr MatchId, Match, Code, Party, UserId, Resume, EndReason, EndError, EndMessage;
      public uint RetryAfterSeconds;
      public Flag Spectator, Resumed, MissedMessages;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Interpolation {
      public IntPtr Teleports, Blended, Stepped;
      public int MaxExtrapolationMs, ExtraDelayMs;
      public Flag NoTeleportDetection;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Step {
      public ulong Number;
      public Record State, Input;
      public float Delta;
      public Flag Replaying;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Prediction {
      public double SnapDistance;
      public IntPtr Components, Teleports, Input, SpawnKey, Step, Save, Restore, User;
      public int SmoothingMs;
      public Flag NoLookAhead;
    }

    /// <summary>C's bool, which .NET would marshal as four bytes.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Flag {
      byte value;

      public static implicit operator Flag(bool set) => new Flag { value = set ? (byte)1 : (byte)0 };
      public static implicit operator bool(Flag flag) => flag.value != 0;
    }

    [DllImport(Library, CallingConvention = C)]
    public static extern uint mw_interface_version();
    [DllImport(Library, CallingConvention = C)]
    public static extern IntPtr mw_last_error();
    [DllImport(Library, CallingConvention = C)]
    public static extern Field mw_field_named(IntPtr path);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_create(Options* options, Handle* client);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_destroy(Handle client);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_poll(Handle client);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_join(Handle client, JoinOptions* options);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_connect(Handle client, IntPtr ticket);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_move(Handle client, JoinOptions* options);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_leave(Handle client);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_disconnect(Handle client);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_http_respond(Handle client, uint request, int status, IntPtr body);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_set_link(Handle client, double delayMs, double jitterMs, double loss);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_get_session(Handle client, Session* session);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_get_info(Handle client, ClientInfo* info);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_get_pace(Handle client, double* pace);
    [DllImport(Library, CallingConvention = C)]
    public static extern Record mw_entity_record(Handle client, int layer, uint entity);
    [DllImport(Library, CallingConvention = C)]
    public static extern Record mw_input(Handle client);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_item(Record record, Field list, UIntPtr index, Record* item);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_find_text(Record record, Field keyed, byte* key, UIntPtr size, Record* item);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_find_integer(Record record, Field keyed, long key, Record* item);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_watch_changes(Handle client, Flag watches);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_watch_items(Handle client, Field collection);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_previous_item(Record item, Record* previous);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_get_parent(Record entity, uint* parent);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_get_children(Record entity, uint* children, UIntPtr capacity, UIntPtr* count);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_get_bytes(Record record, Field blob, byte* bytes, UIntPtr capacity, UIntPtr* size);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_get_floats(Record record, Field list, float* values, UIntPtr capacity, UIntPtr* count);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_get_integers(Record record, Field list, long* values, UIntPtr capacity, UIntPtr* count);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_set_bytes(Record record, Field blob, byte* bytes, UIntPtr size);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_has(Record record, Field field);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_get_number(Record record, Field field, double* value);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_get_integer(Record record, Field field, long* value);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_get_text(Record record, Field field, byte** text, UIntPtr* size);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_get_quaternion(Record record, Field field, float* value);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_get_count(Record record, Field field, UIntPtr* count);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_set_number(Record record, Field field, double value);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_set_integer(Record record, Field field, long value);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_set_text(Record record, Field field, byte* text, UIntPtr size);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_set_quaternion(Record record, Field field, float* value);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_set_count(Record record, Field field, UIntPtr count);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_query(Handle client, int layer, Field* having, UIntPtr havingCount,
                                         uint* entities, UIntPtr capacity, UIntPtr* count);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_read_floats(Handle client, int layer, Field field, uint* entities,
                                               UIntPtr count, float* values, UIntPtr capacity, UIntPtr stride);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_read_integers(Handle client, int layer, Field field, uint* entities,
                                                 UIntPtr count, long* values);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_new_message(Handle client, Field type, Record* message);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_send(Record message);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_ask(Record message, uint* request);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_interpolate(Handle client, Interpolation* options);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_predict(Handle client, Prediction* options);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_follow(Handle client, uint entity);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_expect_spawn(Record state, long key, Flag* isNew);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_predict_group(Handle client, Prediction* options, IntPtr choose);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_get_group(Handle client, uint* entities, UIntPtr capacity, UIntPtr* count);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_step_tick(Record state, ulong* tick);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_step_input(Record state, uint entity, Record* input);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_attach(Record state, uint rider, uint onto, StagePose* local);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_get_pose(Record state, uint entity, StagePose* pose);
    [DllImport(Library, CallingConvention = C)]
    public static extern Status mw_carry(Record state);
  }
}
