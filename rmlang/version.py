"""The release, for the packages that `rmlang` itself imports."""

VERSION = "0.1.0"
