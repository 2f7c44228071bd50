#ENC[AES256_GCM,data:Fyq7jLQhqlr6brgto1g=,iv:m+WFUuhesf1PawzRYZdJU6SXHETihFg+gNq9Ff1BC7U=,tag:60dz4iH0PM1plkNRx0bzUA==,type:comment]
db:
    password: ENC[AES256_GCM,data:ghGFqy/UjQ==,iv:QoRcYqfkLPcmDC2R7CKFbogOdO68vfY1DzTZdtlMLAw=,tag:V2NRoFQgEBMl80HFQYvCug==,type:str]
    port: ENC[AES256_GCM,data:iD48rg==,iv:GjylVrRvbrl4cqqqjIAlGhOJNio1OAW3Fke9jpXi/ok=,tag:pU59k0nisVoC5LVmfIlNhA==,type:int]
    ratio: ENC[AES256_GCM,data:Rbrt,iv:jXfIZcYb1Q2TYPznb24JmQBskgRUQH+KeB/Hdvk3ykI=,tag:QbslGWeAEKa+1dtlQyddWA==,type:float]
    tls: ENC[AES256_GCM,data:vwXFDg==,iv:HydCsm3L2QSb5tNnmnOJV038SLo5Pz0MV/0PeuSRIeI=,tag:Xu0NxIXRb3BwnOwkF6rFNA==,type:bool]
    hosts:
        - ENC[AES256_GCM,data:Idwa,iv:qo8k7zv+MXSdQMliHPqzOlQLgezi6UE7MxAd2ls84lM=,tag:V4kSAN/vwawk2UyRtC/3IQ==,type:str]
        - ENC[AES256_GCM,data:JP6B,iv:kRA9u9JpsY10A8ocY+42RJUvy0wzxcQUVGm6ShhOadU=,tag:Y91CowxA0J0UHD+bBrvyVA==,type:str]
region_unencrypted: east
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSA1bWNTMHhDSkNYU0l0TjQ0
            Z0N5djFkSCtocEtEUlhobHhJMkNBYkpxOTBvCmxjbUUwT1ZpSEJhUXdmNmVORlJH
            YlBuYUZwQTlkNzAzcHllUDBscUdwMm8KLS0tIE5OaWZVa1BncExtUXNkZ2lDOHlp
            TjdORFAxWWRVcUhqc1dVYmtYSU1hR28KIoQp4SNnDyAjbiBWQhzjx7E0/bD5jtdP
            6AV2nIZpZl0BY0YrX4PiHEUPNq8sSxk6dkCJf5Ig/3TZ5DEQK0gyVw==
            -----END AGE ENCRYPTED FILE-----
          recipient: age14htgfgpxrt7fcw076y8pgxw6wg3g6syyta3978ww05chd8z695sqvpy2ud
    lastmodified: "2026-12-27T10:14:29Z"
    mac: ENC[AES256_GCM,data:Cvy71VzaUdFIqdczLDicIPgppoK+KY3oyzM+EOj7Y/L86fIfIwGgEQPExRxvkiQF681PputYOnJaDazdHJLLei9hRuCFooFD0d/jMYTDVEZd4H5ERm21K8+6IqLmIKNXTjn+IchL6XMe1HcIPg7CFwnmC7l5fq02GqELn6JuhkQ=,iv:w3IhF/s9dJEra1x9ZsC7Hp+R3hBdXShL7vRHWMpySJg=,tag:NV2Bvw/peVc5S3lE8rpteg==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
---
token: ENC[AES256_GCM,data:EJ88LdE=,iv:dtxdb5lBzALil6KhArInyPtqiZ0alnfMKgP/fwHexfc=,tag:hPO6q4pNQxEtdmYG4IaPyQ==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSA1bWNTMHhDSkNYU0l0TjQ0
            Z0N5djFkSCtocEtEUlhobHhJMkNBYkpxOTBvCmxjbUUwT1ZpSEJhUXdmNmVORlJH
            YlBuYUZwQTlkNzAzcHllUDBscUdwMm8KLS0tIE5OaWZVa1BncExtUXNkZ2lDOHlp
            TjdORFAxWWRVcUhqc1dVYmtYSU1hR28KIoQp4SNnDyAjbiBWQhzjx7E0/bD5jtdP
            6AV2nIZpZl0BY0YrX4PiHEUPNq8sSxk6dkCJf5Ig/3TZ5DEQK0gyVw==
            -----END AGE ENCRYPTED FILE-----
          recipient: age14htgfgpxrt7fcw076y8pgxw6wg3g6syyta3978ww05chd8z695sqvpy2ud
    lastmodified: "2026-12-27T10:14:29Z"
    mac: ENC[AES256_GCM,data:Cvy71VzaUdFIqdczLDicIPgppoK+KY3oyzM+EOj7Y/L86fIfIwGgEQPExRxvkiQF681PputYOnJaDazdHJLLei9hRuCFooFD0d/jMYTDVEZd4H5ERm21K8+6IqLmIKNXTjn+IchL6XMe1HcIPg7CFwnmC7l5fq02GqELn6JuhkQ=,iv:w3IhF/s9dJEra1x9ZsC7Hp+R3hBdXShL7vRHWMpySJg=,tag:NV2Bvw/peVc5S3lE8rpteg==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
