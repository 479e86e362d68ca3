# Turns the output of `make --dry-run` into a compilation database, with one entry for each source.
def is_source: test("^[^-].*[.](c|cpp)$");

[ inputs | select(test(" -std=")) | split(" ")
  | map(select(is_source | not)) as $flags
  | .[] | select(is_source)
  | { directory: $directory, file: ., command: ($flags + [.] | join(" ")) } ]
| unique_by(.file)
