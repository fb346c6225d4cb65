{{include "silver/latest" .}} AND e._change <> 'delete'
