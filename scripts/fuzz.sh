# `./dev fuzz [TARGET] [FLAG...]`: one target, or each in turn, for ten minutes. FLAGs go to libFuzzer, as in
# -max_total_time=60; a file in their place is run once. Corpora and failing inputs stay in build/fuzz/work.
fuzz() {
  install_missing "${BUILD_PACKAGES[@]}" "${FUZZ_PACKAGES[@]}"
  build fuzz matchwood-fuzz
  local program=$PWD/build/fuzz/tests/bin/matchwood-fuzz work=build/fuzz/work targets target argument flags=()
  if [[ ${1:--} == -* ]]; then
    targets=$("$program")
  else
    targets=$1
    shift
  fi
  for argument; do
    [[ $argument == -* ]] || argument=$(realpath -e "$argument")
    flags+=("$argument")
  done
  mkdir -p $work
  for target in $targets; do
    (cd $work && "$program" "$target" -max_total_time=600 -timeout=60 -print_final_stats=1 \
      -artifact_prefix="$PWD/$target-" "${flags[@]}")
  done
}
