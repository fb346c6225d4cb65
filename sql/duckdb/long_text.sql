{{/* How to store a column of long text. */}}
