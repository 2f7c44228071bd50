apiVersion: v1
kind: Secret
metadata:
    name: payments
stringData:
    token: ENC[AES256_GCM,data:Q4NGeHyc2Ym9qwUIGEE=,iv:RAy2aOm39oY8lKpnvbNgfFbh4+GPpljMuZqShjib8zw=,tag:wgeyydhYiHEpeWQ6o5MbXA==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBqVk5EWVArU3BhZlNRU1Az
            RDVZT2FRMHJLbU5YYUFBekFScFBaelRkWWdRCndsOHFOaHBLZFZDRlRhWTBKU3Mw
            ZXZLR3FyQXh5dlFPVENSSjNnS2o3NUEKLS0tIGN6VDVlblpRRFU2akxBbnBua1VF
            YVFXM3BnRXBrY1pjN0lKWkxMbmd1TmMKEtEUI+Ze1OTbENjGt+baZRtwEA/PGj5Y
            AswG3be2zpOs1457qAULhw7w8Z8V0MCmJ0IapVqaqCZtVtg7lVXzsw==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1jj4xvnpjhzpaqt4wdvkr5rqmrzvszfmrjysg97x6mr2qpgkjad9qxdpa4q
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-27T10:18:57Z"
    mac: ENC[AES256_GCM,data:XiaQ2Y09V/9f4/x4S+2tkSenlYpm17e/AkD25Ve8hpi2gP/VGoVbsGUa5Fj50Yk3CtbyjuKOcUbSSruV7fXasAdB4npAnGDsmldNbo9xNp1zGI39qYpsTlh7XciWhBAbDbBH1ILxAfyYjsDvTx3xu3mM12NskSrQIHVoFc5ruY0=,iv:KgIKhgIXd/hRFtKDZRjYoyLawFe931KWpn5CsA+aVzA=,tag:flxN82LCeD3iSDjemqIZaw==,type:str]
    version: 3.13.1
