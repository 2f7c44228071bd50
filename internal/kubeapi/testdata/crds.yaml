apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ovens.bakery.example.com}
spec:
  group: bakery.example.com
  scope: Namespaced
  names: {kind: Oven, plural: ovens}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [fuel, serial, power]
              properties:
                fuel: {type: string, enum: [gas, wood, electric]}
                serial: {type: string, pattern: "^OV-[0-9]{4}$"}
                power: {type: integer, default: 3, minimum: 1}
                temperature: {type: integer, format: int32, minimum: 50, maximum: 400}
                humidity: {type: number, minimum: 0, maximum: 1, exclusiveMaximum: true}
                trays: {type: integer, multipleOf: 2}
                capacity:
                  x-kubernetes-int-or-string: true
                  anyOf: [{type: integer}, {type: string}]
                  pattern: '^[0-9]+(\.[0-9]+)?([KMGTPE]i|[mkMGTPE])?$'
                door: {x-kubernetes-int-or-string: true}
                installed: {type: string, format: date-time}
                cleaning: {type: string, format: duration}
                manual: {type: string, format: byte}
                address: {type: string, format: ipv4}
                note: {type: string, nullable: true, maxLength: 10}
                modes:
                  type: array
                  minItems: 1
                  maxItems: 3
                  x-kubernetes-list-type: set
                  items: {type: string, minLength: 3}
                shelves:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [level, side]
                  items:
                    type: object
                    required: [level]
                    properties:
                      level: {type: integer}
                      side: {type: string, default: left, enum: [left, right]}
                      label: {type: string, maxLength: 12}
                sensors:
                  type: object
                  maxProperties: 2
                  additionalProperties:
                    type: object
                    required: [limit, unit]
                    properties:
                      limit: {type: integer, minimum: 0, exclusiveMinimum: true}
                      unit: {type: string, default: C, enum: [C, F]}
                vendor:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    known: {type: object, properties: {size: {type: integer}}}
            status:
              type: object
              required: [observed]
              properties: {ready: {type: boolean}, observed: {type: integer}}
    - name: v1beta1
      served: true
      storage: false
      schema:
        openAPIV3Schema:
          type: object
          properties:
            metadata: {type: object, properties: {name: {type: string, maxLength: 10}}}
            spec: {type: object, properties: {heat: {type: integer, maximum: 300}}}
    - name: v1alpha1
      served: false
      storage: false
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: recipes.bakery.example.com}
spec:
  group: bakery.example.com
  scope: Namespaced
  names: {kind: Recipe, plural: recipes}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-validations:
            - {rule: "!self.metadata.name.startsWith('a')", message: names that start with a are reserved}
          properties:
            spec:
              type: object
              x-kubernetes-validations:
                - rule: "!has(self.__namespace__) || self.__namespace__.lowerAscii() == self.__namespace__"
                - rule: "!has(self.max__dash__weight) || self.max__dash__weight >= 100"
              properties:
                namespace:
                  type: string
                  maxLength: 100
                  x-kubernetes-validations: [{rule: self == oldSelf, message: a recipe stays in its shop}]
                max-weight: {type: integer}
                salt:
                  type: number
                  x-kubernetes-validations: [{rule: self / 4.0 > 0.1, message: needs more salt}]
                proof:
                  type: string
                  format: duration
                  x-kubernetes-validations: [{rule: self >= duration('1h')}]
                minutes:
                  type: object
                  default: {}
                  properties: {least: {type: integer, default: 30}, most: {type: integer, default: 45}}
                  x-kubernetes-validations: [{rule: "!has(self.least) || self.least <= self.most", message: least is above most}]
                source:
                  type: object
                  oneOf: [{required: [url]}, {required: [book]}]
                  properties:
                    book: {type: string}
                    url:
                      type: string
                      format: uri
                      maxLength: 100
                      x-kubernetes-validations:
                        - rule: "isURL(self) && url(self).getScheme() == 'https' && url(self).getHostname() != '' && url(self).getQuery() == {}"
                flour:
                  type: string
                  maxLength: 100
                  x-kubernetes-validations: [{rule: "isQuantity(self) && quantity(self).isGreaterThan(quantity('0'))"}]
                baker:
                  type: string
                  maxLength: 100
                  x-kubernetes-validations: [{rule: "!format.dns1123Label().validate(self).hasValue()"}]
                allergens:
                  type: array
                  maxItems: 10
                  x-kubernetes-list-type: set
                  items: {type: string, maxLength: 100}
                  x-kubernetes-validations: [{rule: self == oldSelf, message: allergens are fixed}]
                steps:
                  type: array
                  maxItems: 10
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  x-kubernetes-validations: [{rule: "self.exists(s, s.kind == 'knead')", message: the dough must be kneaded}]
                  items:
                    type: object
                    required: [name]
                    x-kubernetes-validations: [{rule: "self.kind != 'knead' || self.?speed.orValue(0) > 0"}]
                    properties:
                      name: {type: string, maxLength: 100}
                      speed: {type: integer}
                      kind:
                        type: string
                        maxLength: 100
                        x-kubernetes-validations: [{rule: self == oldSelf, message: a step keeps its kind}]
                label: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: suppliers.mill.example.org}
spec:
  group: mill.example.org
  scope: Cluster
  names: {kind: Supplier, plural: suppliers}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [contact]
          properties:
            contact:
              type: object
              minProperties: 3
              properties:
                email: {type: string, format: email}
                id: {type: string, format: uuid}
                since: {type: string, format: date}
            networks: {type: array, items: {type: string, format: cidr}}
            gateways: {type: array, items: {type: string, oneOf: [{format: ipv4}, {format: ipv6}]}}
            prices: {type: object, additionalProperties: {type: integer, allOf: [{minimum: 1}, {maximum: 99}]}}
            delivery:
              type: object
              anyOf: [{required: [days]}, {required: [weekly]}]
              properties:
                days: {type: array, items: {type: string, not: {enum: [sun, ""]}}}
                weekly: {type: boolean}
