---
title: nodename.kube
changes_file: changelog.yaml
changes_format: combined
changelog_nice_yaml: true
changelog_sort: version_reversed
notesdir: fragments
keep_fragments: false
ignore_other_fragment_extensions: true
sanitize_changelog: true
use_fqcn: true
add_plugin_period: true
mention_ancestor: false
new_plugins_after_name: removed_features
prelude_section_name: release_summary
prelude_section_title: Release Summary
trivial_section_name: trivial
output:
  - file: CHANGELOG.md
    format: md
    global_toc_depth: 1
sections:
  - [breaking_changes, Breaking Changes / Porting Guide]
  - [major_changes, Major Changes]
  - [minor_changes, Minor Changes]
  - [deprecated_features, Deprecated Features]
  - [removed_features, Removed Features (previously deprecated)]
  - [security_fixes, Security Fixes]
  - [bugfixes, Bugfixes]
  - [known_issues, Known Issues]
