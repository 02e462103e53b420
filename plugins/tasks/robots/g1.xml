<!-- Unitree G1 with 29 joints on flat ground, in primitive shapes.
     Dimensions, masses, inertias and limits are Unitree's figures for the robot, and the gains and
     joint constants are UniLab's, both as given in UniLab's G1 scene (Apache-2.0). -->
<mujoco model="g1">
  <compiler angle="radian"/>
  <option timestep="0.006666666666666667" integrator="implicitfast"/>

  <default>
    <default class="robot">
      <joint armature="0.01" frictionloss="0.3"/>
      <!-- A plain geom is only drawn. Solid ones meet the floor and each other, bumpers only
           the robot, and soles only the floor. -->
      <geom type="capsule" contype="0" conaffinity="0" rgba="0.75 0.77 0.8 1"/>
      <default class="solid">
        <geom contype="3" conaffinity="2" condim="1"/>
      </default>
      <default class="bumper">
        <geom size="0.045" contype="2" conaffinity="2" friction="0.6" group="3"/>
      </default>
      <default class="sole">
        <geom type="sphere" size="0.005" contype="1" priority="1" friction="0.6"/>
      </default>
    </default>
  </default>

  <asset>
    <texture name="tiles" type="2d" builtin="checker" width="64" height="64" rgb1="0.36 0.4 0.38"
             rgb2="0.46 0.5 0.48"/>
    <material name="tiles" texture="tiles" texuniform="true" texrepeat="2 2"/>
  </asset>

  <worldbody>
    <light directional="true" pos="0 0 4" dir="0.2 0.3 -1"/>
    <geom name="floor" type="plane" size="0 0 0.1" material="tiles"/>

    <body name="pelvis" childclass="robot" pos="0 0 0.793">
      <inertial mass="3.813" pos="0 0 -0.07605"
                fullinertia="0.01055 0.009309 0.007918 0 2.1e-06 0"/>
      <freejoint name="root"/>
      <geom name="pelvis" type="capsule" size="0.065" fromto="0 -0.03 -0.07 0 0.03 -0.07"/>
      <body name="left_hip_pitch_link" pos="0 0.064452 -0.1027">
        <inertial mass="1.35" pos="0.00274 0.04779 -0.02606"
                  fullinertia="0.001811 0.001419 0.001281 3.68e-05 -3.44e-05 0.000171"/>
        <joint name="left_hip_pitch_joint" axis="0 1 0" range="-2.5307 2.8798"/>
        <body name="left_hip_roll_link" pos="0 0.052 -0.030465" quat="0.996179 0 -0.0873386 0">
          <inertial mass="1.52" pos="0.02981 -0.00104 -0.08793"
                    fullinertia="0.002377 0.002412 0.00166 -3.8e-06 -0.0003908 1.84e-05"/>
          <joint name="left_hip_roll_joint" axis="1 0 0" range="-0.5236 2.9671"/>
          <geom name="left_hip" class="solid" size="0.062" fromto="0.02 0 0 0.02 0 -0.08"/>
          <body name="left_hip_yaw_link" pos="0.025001 0 -0.12412">
            <inertial mass="1.702" pos="-0.05771 -0.01098 -0.1508"
                      fullinertia="0.005777 0.007612 0.003149 -0.0005411 -0.002395 -0.0007072"/>
            <joint name="left_hip_yaw_joint" axis="0 0 1" range="-2.7576 2.7576"/>
            <geom name="left_thigh" class="solid" size="0.058" fromto="0 0 -0.03 -0.06 0 -0.17"/>
            <body name="left_knee_link" pos="-0.078273 0.0021489 -0.17734" quat="0.996179 0 0.0873386 0">
              <inertial mass="1.932" pos="0.00546 0.00396 -0.1207"
                        fullinertia="0.01133 0.01128 0.001517 4.817e-05 -4.49e-05 -0.0007146"/>
              <joint name="left_knee_joint" axis="0 1 0" range="-0.087267 2.8798"/>
              <geom name="left_shin" class="solid" size="0.047" fromto="0.01 0 0 0.01 0 -0.24"/>
              <body name="left_ankle_pitch_link" pos="0 -9.4445e-05 -0.30001">
                <inertial mass="0.074" pos="-0.00727 0 0.01114"
                          fullinertia="8.4e-06 1.89e-05 1.26e-05 0 -2.9e-06 0"/>
                <joint name="left_ankle_pitch_joint" axis="0 1 0" range="-0.87267 0.5236"/>
                <body name="left_ankle_roll_link" pos="0 0 -0.017558">
                  <inertial mass="0.608" pos="0.0265 0 -0.01642"
                            fullinertia="0.0002231 0.001616 0.001667 2e-07 8.91e-05 0"/>
                  <joint name="left_ankle_roll_joint" axis="1 0 0" range="-0.2618 0.2618"/>
                  <geom name="left_foot" class="bumper" fromto="-0.04 0 -0.02 0.11 0 -0.02"/>
                  <geom size="0.022" fromto="-0.035 0 -0.005 0.11 0 -0.005"/>
                  <geom type="box" size="0.09 0.033 0.006" pos="0.035 0 -0.028" rgba="0.1 0.1 0.1 1"/>
                  <geom name="left_heel_a" class="sole" pos="-0.05 0.025 -0.03"/>
                  <geom name="left_heel_b" class="sole" pos="-0.05 -0.025 -0.03"/>
                  <geom name="left_toe_a" class="sole" pos="0.12 0.03 -0.03"/>
                  <geom name="left_toe_b" class="sole" pos="0.12 -0.03 -0.03"/>
                  <site name="left_sole" pos="0.035 0 -0.035"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
      <body name="right_hip_pitch_link" pos="0 -0.064452 -0.1027">
        <inertial mass="1.35" pos="0.00274 -0.04779 -0.02606"
                  fullinertia="0.001811 0.001419 0.001281 -3.68e-05 -3.44e-05 -0.000171"/>
        <joint name="right_hip_pitch_joint" axis="0 1 0" range="-2.5307 2.8798"/>
        <body name="right_hip_roll_link" pos="0 -0.052 -0.030465" quat="0.996179 0 -0.0873386 0">
          <inertial mass="1.52" pos="0.02981 0.00104 -0.08793"
                    fullinertia="0.002377 0.002412 0.00166 3.8e-06 -0.0003908 -1.84e-05"/>
          <joint name="right_hip_roll_joint" axis="1 0 0" range="-2.9671 0.5236"/>
          <geom name="right_hip" class="solid" size="0.062" fromto="0.02 0 0 0.02 0 -0.08"/>
          <body name="right_hip_yaw_link" pos="0.025001 0 -0.12412">
            <inertial mass="1.702" pos="-0.05771 0.01098 -0.1508"
                      fullinertia="0.005777 0.007612 0.003149 0.0005411 -0.002395 0.0007072"/>
            <joint name="right_hip_yaw_joint" axis="0 0 1" range="-2.7576 2.7576"/>
            <geom name="right_thigh" class="solid" size="0.058" fromto="0 0 -0.03 -0.06 0 -0.17"/>
            <body name="right_knee_link" pos="-0.078273 -0.0021489 -0.17734" quat="0.996179 0 0.0873386 0">
              <inertial mass="1.932" pos="0.00546 -0.00396 -0.1207"
                        fullinertia="0.01133 0.01128 0.001517 -4.824e-05 4.49e-05 0.0007146"/>
              <joint name="right_knee_joint" axis="0 1 0" range="-0.087267 2.8798"/>
              <geom name="right_shin" class="solid" size="0.047" fromto="0.01 0 0 0.01 0 -0.24"/>
              <body name="right_ankle_pitch_link" pos="0 9.4445e-05 -0.30001">
                <inertial mass="0.074" pos="-0.00727 0 0.01114"
                          fullinertia="8.4e-06 1.89e-05 1.26e-05 0 -2.9e-06 0"/>
                <joint name="right_ankle_pitch_joint" axis="0 1 0" range="-0.87267 0.5236"/>
                <body name="right_ankle_roll_link" pos="0 0 -0.017558">
                  <inertial mass="0.608" pos="0.0265 0 -0.01642"
                            fullinertia="0.0002231 0.001616 0.001667 -2e-07 8.91e-05 0"/>
                  <joint name="right_ankle_roll_joint" axis="1 0 0" range="-0.2618 0.2618"/>
                  <geom name="right_foot" class="bumper" fromto="-0.04 0 -0.02 0.11 0 -0.02"/>
                  <geom size="0.022" fromto="-0.035 0 -0.005 0.11 0 -0.005"/>
                  <geom type="box" size="0.09 0.033 0.006" pos="0.035 0 -0.028" rgba="0.1 0.1 0.1 1"/>
                  <geom name="right_heel_a" class="sole" pos="-0.05 0.025 -0.03"/>
                  <geom name="right_heel_b" class="sole" pos="-0.05 -0.025 -0.03"/>
                  <geom name="right_toe_a" class="sole" pos="0.12 0.03 -0.03"/>
                  <geom name="right_toe_b" class="sole" pos="0.12 -0.03 -0.03"/>
                  <site name="right_sole" pos="0.035 0 -0.035"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
      <body name="waist_yaw_link">
        <inertial mass="0.214" pos="0.00349 0.00023 0.01803"
                  fullinertia="0.0001067 0.0001042 0.0001625 2.703e-06 -7.631e-06 -2.01e-07"/>
        <joint name="waist_yaw_joint" axis="0 0 1" range="-2.618 2.618"/>
        <body name="waist_roll_link" pos="-0.0039635 0 0.044">
          <inertial mass="0.086" pos="0 2e-05 0"
                    fullinertia="7.079e-06 6.339e-06 8.245e-06 0 0 0"/>
          <joint name="waist_roll_joint" axis="1 0 0" range="-0.52 0.52"/>
          <body name="torso_link">
            <inertial mass="7.818" pos="0.00203 0.00034 0.1846"
                      fullinertia="0.1217 0.1098 0.02752 3.111e-05 -0.003742 -1.551e-05"/>
            <joint name="waist_pitch_joint" axis="0 1 0" range="-0.52 0.52"/>
            <geom name="chest" class="solid" size="0.09" fromto="0.01 0 0.09 0.01 0 0.21"/>
            <geom name="head" type="sphere" size="0.065" pos="0.005 0 0.39" rgba="0.1 0.1 0.1 1"/>
            <body name="left_shoulder_pitch_link" pos="0.0039563 0.10022 0.24778" quat="0.990264 0.139201 1.38722e-05 -9.86868e-05">
              <inertial mass="0.718" pos="0 0.03589 -0.01163"
                        fullinertia="0.0004291 0.000453 0.000423 -9.2e-06 6.4e-06 2.26e-05"/>
              <joint name="left_shoulder_pitch_joint" axis="0 1 0" range="-3.0892 2.6704"/>
              <body name="left_shoulder_roll_link" pos="0 0.038 -0.013831" quat="0.990268 -0.139172 0 0">
                <inertial mass="0.643" pos="-0.00023 0.00727 -0.06324"
                          fullinertia="0.0006177 0.0006912 0.0003894 -1e-06 8.7e-06 -5.3e-06"/>
                <joint name="left_shoulder_roll_joint" axis="1 0 0" range="-1.5882 2.2515"/>
                <geom size="0.038" fromto="0 0 0 0 0 -0.09"/>
                <body name="left_shoulder_yaw_link" pos="0 0.00624 -0.1032">
                  <inertial mass="0.734" pos="0.01077 -0.00295 -0.07201"
                            fullinertia="0.0009988 0.00106 0.0004354 7.9e-06 0.0001412 -2.86e-05"/>
                  <joint name="left_shoulder_yaw_joint" axis="0 0 1" range="-2.618 2.618"/>
                  <geom size="0.034" fromto="0 0 0 0.012 0 -0.08"/>
                  <body name="left_elbow_link" pos="0.015783 0 -0.080518">
                    <inertial mass="0.6" pos="0.06496 0.00445 -0.01006"
                              fullinertia="0.0002891 0.0004152 0.0004197 6.53e-05 1.72e-05 -5.6e-06"/>
                    <joint name="left_elbow_joint" axis="0 1 0" range="-1.0472 2.0944"/>
                    <geom name="left_forearm" class="solid" size="0.037" fromto="0 0 -0.01 0.11 0 -0.01"/>
                    <body name="left_wrist_roll_link" pos="0.1 0.0018879 -0.01">
                      <inertial mass="0.085445" pos="0.01714 0.00054 0"
                                fullinertia="4.822e-05 3.723e-05 5.482e-05 -4.245e-06 0 0"/>
                      <joint name="left_wrist_roll_joint" axis="1 0 0" range="-1.9722 1.9722"/>
                      <body name="left_wrist_pitch_link" pos="0.038 0 0">
                        <inertial mass="0.48405" pos="0.023 -0.00112 -0.00112"
                                  fullinertia="0.0001658 0.0004295 0.0004295 -1.231e-05 1.232e-05 8.142e-07"/>
                        <joint name="left_wrist_pitch_joint" axis="0 1 0" range="-1.6144 1.6144"/>
                        <body name="left_wrist_yaw_link" pos="0.046 0 0">
                          <inertial mass="0.25458" pos="0.07082 0.00019 0.00162"
                                    fullinertia="0.0001504 0.0006431 0.0005601 3.76e-05 -2.954e-06 3.775e-06"/>
                          <joint name="left_wrist_yaw_joint" axis="0 0 1" range="-1.6144 1.6144"/>
                          <geom name="left_hand" class="solid" size="0.04" fromto="0 0 0 0.145 0 0"/>
                        </body>
                      </body>
                    </body>
                  </body>
                </body>
              </body>
            </body>
            <body name="right_shoulder_pitch_link" pos="0.0039563 -0.10021 0.24778" quat="0.990264 -0.139201 1.38722e-05 9.86868e-05">
              <inertial mass="0.718" pos="0 -0.03589 -0.01163"
                        fullinertia="0.0004291 0.000453 0.000423 9.2e-06 6.4e-06 -2.26e-05"/>
              <joint name="right_shoulder_pitch_joint" axis="0 1 0" range="-3.0892 2.6704"/>
              <body name="right_shoulder_roll_link" pos="0 -0.038 -0.013831" quat="0.990268 0.139172 0 0">
                <inertial mass="0.643" pos="-0.00023 -0.00727 -0.06324"
                          fullinertia="0.0006177 0.0006912 0.0003894 1e-06 8.7e-06 5.3e-06"/>
                <joint name="right_shoulder_roll_joint" axis="1 0 0" range="-2.2515 1.5882"/>
                <geom size="0.038" fromto="0 0 0 0 0 -0.09"/>
                <body name="right_shoulder_yaw_link" pos="0 -0.00624 -0.1032">
                  <inertial mass="0.734" pos="0.01077 0.00295 -0.07201"
                            fullinertia="0.0009988 0.00106 0.0004354 -7.9e-06 0.0001412 2.86e-05"/>
                  <joint name="right_shoulder_yaw_joint" axis="0 0 1" range="-2.618 2.618"/>
                  <geom size="0.034" fromto="0 0 0 0.012 0 -0.08"/>
                  <body name="right_elbow_link" pos="0.015783 0 -0.080518">
                    <inertial mass="0.6" pos="0.06496 -0.00445 -0.01006"
                              fullinertia="0.0002891 0.0004152 0.0004197 -6.53e-05 1.72e-05 5.6e-06"/>
                    <joint name="right_elbow_joint" axis="0 1 0" range="-1.0472 2.0944"/>
                    <geom name="right_forearm" class="solid" size="0.037" fromto="0 0 -0.01 0.11 0 -0.01"/>
                    <body name="right_wrist_roll_link" pos="0.1 -0.0018879 -0.01">
                      <inertial mass="0.085445" pos="0.01714 -0.00054 0"
                                fullinertia="4.822e-05 3.723e-05 5.482e-05 4.245e-06 0 0"/>
                      <joint name="right_wrist_roll_joint" axis="1 0 0" range="-1.9722 1.9722"/>
                      <body name="right_wrist_pitch_link" pos="0.038 0 0">
                        <inertial mass="0.48405" pos="0.023 0.00112 -0.00112"
                                  fullinertia="0.0001658 0.0004295 0.0004295 1.231e-05 1.232e-05 -8.142e-07"/>
                        <joint name="right_wrist_pitch_joint" axis="0 1 0" range="-1.6144 1.6144"/>
                        <body name="right_wrist_yaw_link" pos="0.046 0 0">
                          <inertial mass="0.25458" pos="0.07082 -0.00019 0.00162"
                                    fullinertia="0.0001504 0.0006431 0.0005601 -3.76e-05 -2.954e-06 -3.775e-06"/>
                          <joint name="right_wrist_yaw_joint" axis="0 0 1" range="-1.6144 1.6144"/>
                          <geom name="right_hand" class="solid" size="0.04" fromto="0 0 0 0.145 0 0"/>
                        </body>
                      </body>
                    </body>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <contact>
    <exclude body1="left_elbow_link" body2="left_wrist_yaw_link"/>
    <exclude body1="right_elbow_link" body2="right_wrist_yaw_link"/>
    <exclude body1="left_knee_link" body2="left_ankle_roll_link"/>
    <exclude body1="right_knee_link" body2="right_ankle_roll_link"/>
  </contact>

  <actuator>
    <position name="left_hip_pitch" joint="left_hip_pitch_joint" kp="40.179" kv="2.558" forcerange="-88 88"/>
    <position name="left_hip_roll" joint="left_hip_roll_joint" kp="99.098" kv="6.309" forcerange="-139 139"/>
    <position name="left_hip_yaw" joint="left_hip_yaw_joint" kp="40.179" kv="2.558" forcerange="-88 88"/>
    <position name="left_knee" joint="left_knee_joint" kp="99.098" kv="6.309" forcerange="-139 139"/>
    <position name="left_ankle_pitch" joint="left_ankle_pitch_joint" kp="28.501" kv="1.814" forcerange="-50 50"/>
    <position name="left_ankle_roll" joint="left_ankle_roll_joint" kp="28.501" kv="1.814" forcerange="-50 50"/>
    <position name="right_hip_pitch" joint="right_hip_pitch_joint" kp="40.179" kv="2.558" forcerange="-88 88"/>
    <position name="right_hip_roll" joint="right_hip_roll_joint" kp="99.098" kv="6.309" forcerange="-139 139"/>
    <position name="right_hip_yaw" joint="right_hip_yaw_joint" kp="40.179" kv="2.558" forcerange="-88 88"/>
    <position name="right_knee" joint="right_knee_joint" kp="99.098" kv="6.309" forcerange="-139 139"/>
    <position name="right_ankle_pitch" joint="right_ankle_pitch_joint" kp="28.501" kv="1.814" forcerange="-50 50"/>
    <position name="right_ankle_roll" joint="right_ankle_roll_joint" kp="28.501" kv="1.814" forcerange="-50 50"/>
    <position name="waist_yaw" joint="waist_yaw_joint" kp="40.179" kv="2.558" forcerange="-88 88"/>
    <position name="waist_roll" joint="waist_roll_joint" kp="28.501" kv="1.814" forcerange="-50 50"/>
    <position name="waist_pitch" joint="waist_pitch_joint" kp="28.501" kv="1.814" forcerange="-50 50"/>
    <position name="left_shoulder_pitch" joint="left_shoulder_pitch_joint" kp="14.251" kv="0.907" forcerange="-25 25"/>
    <position name="left_shoulder_roll" joint="left_shoulder_roll_joint" kp="14.251" kv="0.907" forcerange="-25 25"/>
    <position name="left_shoulder_yaw" joint="left_shoulder_yaw_joint" kp="14.251" kv="0.907" forcerange="-25 25"/>
    <position name="left_elbow" joint="left_elbow_joint" kp="14.251" kv="0.907" forcerange="-25 25"/>
    <position name="left_wrist_roll" joint="left_wrist_roll_joint" kp="14.251" kv="0.907" forcerange="-25 25"/>
    <position name="left_wrist_pitch" joint="left_wrist_pitch_joint" kp="16.778" kv="1.068" forcerange="-5 5"/>
    <position name="left_wrist_yaw" joint="left_wrist_yaw_joint" kp="16.778" kv="1.068" forcerange="-5 5"/>
    <position name="right_shoulder_pitch" joint="right_shoulder_pitch_joint" kp="14.251" kv="0.907" forcerange="-25 25"/>
    <position name="right_shoulder_roll" joint="right_shoulder_roll_joint" kp="14.251" kv="0.907" forcerange="-25 25"/>
    <position name="right_shoulder_yaw" joint="right_shoulder_yaw_joint" kp="14.251" kv="0.907" forcerange="-25 25"/>
    <position name="right_elbow" joint="right_elbow_joint" kp="14.251" kv="0.907" forcerange="-25 25"/>
    <position name="right_wrist_roll" joint="right_wrist_roll_joint" kp="14.251" kv="0.907" forcerange="-25 25"/>
    <position name="right_wrist_pitch" joint="right_wrist_pitch_joint" kp="16.778" kv="1.068" forcerange="-5 5"/>
    <position name="right_wrist_yaw" joint="right_wrist_yaw_joint" kp="16.778" kv="1.068" forcerange="-5 5"/>
  </actuator>

  <keyframe>
    <key name="standing"
         qpos="0 0 0.754  1 0 0 0  -0.312 0 0 0.669 -0.363 0  -0.312 0 0 0.669 -0.363 0  0 0 0  0.2 0.2 0 0.6 0 0 0  0.2 -0.2 0 0.6 0 0 0"
         ctrl="-0.312 0 0 0.669 -0.363 0  -0.312 0 0 0.669 -0.363 0  0 0 0  0.2 0.2 0 0.6 0 0 0  0.2 -0.2 0 0.6 0 0 0"/>
  </keyframe>
</mujoco>
