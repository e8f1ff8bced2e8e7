// The client built with clang and libc++, unoptimized, against a server of this build.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startServer } from "../browser/rig.js";
import { needs } from "../support/missing.js";
import { compile, run, sameAsThisBuild, source } from "./projects.js";

// They are for this build's compiler.
delete process.env.CXXFLAGS;

const fusing = /\bfma\b/.test(readFileSync("/proc/cpuinfo", "utf8")) ? "-mfma" : "";

test("the client builds with clang and libc++, and plays", needs("clang++-19"), async (t) => {
  const folder = join(process.env.MATCHWOOD_TEST_OUTPUT, "libcxx");
  const tools = [
    "-DCMAKE_C_COMPILER=clang-19",
    "-DCMAKE_CXX_COMPILER=clang++-19",
    `-DCMAKE_CXX_FLAGS=-stdlib=libc++ ${fusing}`,
  ];
  const same = sameAsThisBuild("CMAKE_CXX_COMPILER_LAUNCHER", "CMAKE_COMPILE_WARNING_AS_ERROR");
  await run("cmake", "-S", join(source, "tests/package/libcxx"), "-B", folder, "-GNinja", ...tools, ...same);
  await compile(folder);

  // It is built for a processor that can fuse, as every Arm can, and must round like a server that cannot.
  const code = await run("objdump", "-d", join(folder, "matchwood/protocol/libmatchwood_protocol.a"));
  assert.ok(/\t(v?mulsd|fmul)\s/.test(code), "it multiplies");
  assert.equal(code.match(/\tv?fn?m(add|sub)\w*/g), null);

  const server = await startServer("arena");
  t.after(server.stop);
  for (const file of ["bin/pilot", "matchwood/lib/libmatchwood_c.so"])
    assert.deepEqual((await run("objdump", "-p", join(folder, file))).match(/lib\w*c\+\+\.so/g), [
      "libc++.so",
    ]);
  assert.equal(await run(join(folder, "bin/pilot"), server.url), "0 desyncs\n");
  assert.match(await run(join(folder, "bin/c-client"), server.url), /^\d\d+ entities\n$/);
});
