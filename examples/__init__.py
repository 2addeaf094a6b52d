"""The bundled examples, installed as `rmlang.examples`."""
