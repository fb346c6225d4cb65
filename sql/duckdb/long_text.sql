{{/* Compressing the payloads would take longer than all the rest of a load. */}}
USING COMPRESSION uncompressed
