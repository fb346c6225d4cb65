{{/* Delta needs to be told nothing about a column of long text. */}}
