apiVersion: v1
kind: Secret
metadata:
  name: db
stringData:
  user: {{ quote .Values.db.user }}
  password: {{ required "db.password is missing" .Values.db.password | quote }}
