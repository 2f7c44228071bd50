db:
    password: ENC[AES256_GCM,data:yW/8FWoa05l5JDlVbw==,iv:J5bLayBnkf1eaqHW0ejFDnvET/lIIlZIOxQceRfiBP8=,tag:naeqzNHj/Wc0L5GFdTdaEg==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBSV1NSenNVQzBLTGlwZUJw
            dzRBY2dQZnN0OVBueEE0SzltbkovUnBoWDNzCjQzRUNQMGJwM2w0V2VnRkxzd2tw
            eElIVSs4YlIvY056MGNLK3VaZjBadncKLS0tIGpHSjJvaWE4aTdnQ1ZUY1hHR2U2
            V0lzTmcvY3J4TUxCMjJoS1NuS25ENGcK1Dms0MRlAetNFNI3xgdVGt/B+SyGMnjZ
            daQs+VayyyU7LygufvpFmkLA9rh2jNxXMxRoHuV1xcnm5/zniA5XHg==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1jj4xvnpjhzpaqt4wdvkr5rqmrzvszfmrjysg97x6mr2qpgkjad9qxdpa4q
    lastmodified: "2026-12-27T10:18:57Z"
    mac: ENC[AES256_GCM,data:XDnLTrnw0JkkAUcWmEgLFbVnSmDQ7PIB2t8YojA5esYc5n3y1mCgnYr2o3XT8oNGevFmEWQv2BZ+pmi3fRwqYI6BIZh+XIC1gz2WvngctsrFEaYbln0OMJ/+aPiIp/MRel8ZclWYNtHHywsiGt4U6XuG93W6Jg+jw09cOiPdvdw=,iv:LZMemyCni3hw/Z5ZjTG56TUTv4MUk1dz1UPyr7KCDKk=,tag:mPKwAw/YB9S7/8Nirk7Krg==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
