"""The bundled policy: a small transformer that runs on a CPU."""
