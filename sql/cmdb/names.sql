{{- /* The one reading of a repository's name. Every source of names goes through it. */ -}}

{{- /* An expression less the blanks, quotes and brackets around it. */ -}}
{{define "name.trim"}}trim(BOTH {{literal " \t\r\n\u00a0\u200b\ufeff\"'<>[]`"}} FROM {{.}}){{end}}

{{- /*
One name or URL as //host/path, or as path if it has no host. A user and a password in a URL are dropped.
Most names are plain paths or plain URLs, which skip the rules.
*/ -}}
{{define "name.address" -}}
{{$x := printf "replace(%s, '%%20', ' ')" . -}}

{{/* A remark in brackets. */ -}}
{{$x = rewrite $x `^([^ ]+/[^ ]+) +[(].*$` "$1" -}}

{{/* A URL; the short form of SSH; a host with no scheme. */ -}}
{{$x = rewrite $x `(?i)^[a-z][a-z0-9+]*://(?:[^/]*@)?([^/:]*)(?::[0-9]*/|[/:]|$)([^?#]*).*$` "//$1/$2" -}}
{{$x = rewrite $x `^[^/@ ]+@([^/: ]+):/?` "//$1/" -}}
{{$x = rewrite $x `(?i)^((?:git|bitbucket)[a-z0-9-]*[.][a-z0-9.-]+|[a-z0-9.-]+[.](?:com|org|net|io|local|internal|corp))(?::[0-9]+/|[/:])([^/?#]+/[^?#]+).*$` "//$1/$2" -}}

{{/* Other names of one host. */ -}}
{{$x = rewrite $x `(?i)^//(?:www|ssh|altssh)[.]` "//" -}}
{{$x = rewrite $x `(?i)^//api[.]github[.]com/repos/` "//github.com/" -}}

{{/* Azure DevOps, as organization/project/repository. A URL leaves out a project that is named like its repository. */ -}}
{{$x = rewrite $x `(?i)^//(?:dev[.]azure|vs-ssh[.]visualstudio)[.]com/v3/` "//dev.azure.com/" -}}
{{$x = rewrite $x `(?i)^//([^./]+)[.]visualstudio[.]com/(?:DefaultCollection/)?` "//dev.azure.com/$1/" -}}
{{$x = rewrite $x `(?i)^//dev[.]azure[.]com/([^/]+)/_git/([^/]+).*$` "//dev.azure.com/$1/$2/$2" -}}
{{$x = rewrite $x `(?i)^(//[^/]+)/(?:tfs/)?(.+)/_(?:git|ssh)/([^/]+).*$` "$1/$2/$3" -}}

{{/* Bitbucket Server, as project/repository. */ -}}
{{$x = rewrite $x `(?i)^(//[^/]+)/(?:[^/]+/)?projects/([^/]+)/repos/([^/]+).*$` "$1/$2/$3" -}}
{{$x = rewrite $x `(?i)^(//[^/]+)/(?:[^/]+/)?users/([^/]+)/repos/([^/]+).*$` "$1/~$2/$3" -}}
{{$x = rewrite $x `(?i)^(//[^/]+)/(?:bitbucket/|stash/)?scm/([^/]+/[^/]+)/?$` "$1/$2" -}}

{{/* A page within a repository. Where there may be subgroups, only words that no group may be named end the path. */ -}}
{{$x = rewrite $x `(?i)^(//(?:github[.][^/]+|[^/]+[.]ghe[.]com|bitbucket[.]org)/[^/]+/[^/]+)/.*$` "$1" -}}
{{$x = rewrite $x `(?i)^(//[^/]+/[^/]+/.+?)/(?:-/|(?:tree|blob|blame|raw|commits)/.|(?:pull|issues|merge_requests)/[0-9]|commit/[0-9a-f]{7}).*$` "$1" -}}

{{$x = rewrite $x `(?i)(?:[.]git[/.]*|[/.]+)$` "" -}}
{{$x = rewrite $x `^/([^/])` "$1" -}}
CASE WHEN NOT regexp_like({{.}}, '[.:%(]|^/|/$') THEN {{.}}
      WHEN regexp_like({{.}}, '^https://(git|github|gitlab|bitbucket)[.][a-z0-9.-]+/[A-Za-z0-9_-]+/[A-Za-z0-9_-]+([.]git)?$')
      THEN substr({{.}}, 7, length({{.}}) - if({{.}} LIKE '%.git', 10, 6))
      ELSE {{$x}} END
{{- end}}

{{- /* The two parts of an address. Each is NULL if there is none. */ -}}
{{define "name.host"}}if({{.}} LIKE '//%', nullif(lower(split_part({{.}}, '/', 3)), ''), NULL){{end}}
{{define "name.path"}}nullif(if({{.}} LIKE '//%', substr({{.}}, length(split_part({{.}}, '/', 3)) + 4), {{.}}), ''){{end}}

{{- /* What people write where a field must be filled, and what a mask leaves. */ -}}
{{define "name.is_placeholder" -}}
regexp_like(lower({{.}}), '^(#?n/?a|n[.]a[.]?|none|null|nil|tb[acd]|todo|unknown|pending|no|not (applicable|available|known)|no repo(sitory)?|[-–—_?.0]+|xx+|[0-9a-f]{64})([.!]|( +[-(]|: ).*)?$')
{{- end}}

{{- /* Hosts that are never another name for a company's own server. */ -}}
{{define "name.public_hosts"}}'github.com', 'gitlab.com', 'bitbucket.org', 'dev.azure.com'{{end}}
