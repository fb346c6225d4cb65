# N/A: CMDB sources emit no findings. No mapping rows.
