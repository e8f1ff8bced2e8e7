// The C# package and the plugin on .NET, in a project like a Godot game's, under a loader like Godot's.
import assert from "node:assert/strict";
import { copyFileSync, cpSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { program, temporaryFolder } from "../browser/rig.js";
import { findTool, needs } from "../support/missing.js";
import { run } from "../support/run.js";
import { play, writeStructs } from "./csharp.js";
import { serve } from "./serve.js";

const source = process.env.MATCHWOOD_TEST_SOURCE;
const installedByDev = join(source, "build/dotnet/lib/dotnet");
const folder = temporaryFolder();
const quietly = {
  DOTNET_CLI_HOME: folder,
  DOTNET_CLI_TELEMETRY_OPTOUT: "1",
  DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE: "1",
  DOTNET_GENERATE_ASPNET_CERTIFICATE: "0",
  DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1",
};
const dotnet = (args, env) => run(findTool("dotnet", installedByDev), args, { ...quietly, ...env });

test("a game that is loaded from memory", needs("dotnet", installedByDev), async (t) => {
  const servers = {
    arena: await serve(t, "arena"),
    kinds: await serve(t, "kinds-server"),
    harbour: await serve(t, "harbour-server"),
  };
  cpSync(join(source, "tests/engines/godot"), folder, { recursive: true });
  cpSync(join(source, "client/csharp"), join(folder, "matchwood"), { recursive: true });
  copyFileSync(play, join(folder, "Game/Play.cs"));
  copyFileSync(program("matchwood_plugin"), join(folder, "Game/libmatchwood_c.so"));
  await writeStructs(join(folder, "Game"), servers);
  // With no source of packages but an empty one, and no helper process that outlives the build.
  const alone = ["--source", temporaryFolder(), "--disable-build-servers", "-maxCpuCount:1"];
  const strict = ["-p:NuGetAudit=false", "-p:RunAnalyzers=false", "-p:OutputPath=out", "-warnAsError"];
  await dotnet(["build", join(folder, "Loader"), ...alone, ...strict]);

  const load = (name, env) =>
    dotnet(
      [join(folder, "Loader/out/Loader.dll"), join(folder, "Game/out/Game.dll"), name, servers.kinds],
      env,
    );
  await t.test("finds the library beside its assemblies, plays, and unloads", () => load("values"));

  const [library, elsewhere] = ["Game/out/libmatchwood_c.so", "elsewhere.so"].map((path) =>
    join(folder, path),
  );
  renameSync(library, elsewhere);
  await t.test("says which library is missing", () =>
    assert.rejects(load("values"), /DllNotFoundException.*'matchwood_c'/),
  );
  writeFileSync(library, "A download that broke off");
  await t.test("says why the library does not load", () =>
    assert.rejects(load("values"), /Game\/out\/libmatchwood_c\.so: file too short/),
  );
  await t.test("keeps a resolver of its own", () => load("collections", { OWN_LIBRARY: elsewhere }));
});
